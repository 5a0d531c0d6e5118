"""The quality network, and its training."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.common.arrays import Floats
from mien_export.assets.layers import convolution

BATCH_SIZE = 128
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.05
# Noise runs from 0 to 1 and blur to 3.5. These bring their errors to the size of the covers'.
BLUR_WEIGHT = 0.5
NOISE_WEIGHT = 2.0


class QualityNetwork(nn.Module):
    """From (faces, 48, 48) to the logits of hidden eyes and a hidden mouth, blur, and noise."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            convolution(1, 16, size=5),
            convolution(16, 24),
            convolution(24, 32, stride=1),
            convolution(32, 32),
            convolution(32, 48),
            nn.Flatten(),
            nn.Linear(48 * 3 * 3, 32),
            nn.ReLU(),
            nn.Linear(32, 4),
        )

    def forward(self, crops: Tensor) -> Tensor:
        outputs: Tensor = self.layers(crops[:, None])
        return outputs


def _loss(outputs: Tensor, targets: Tensor) -> Tensor:
    is_labelled = ~targets[:, :2].isnan()
    covers = functional.binary_cross_entropy_with_logits(
        outputs[:, :2][is_labelled], targets[:, :2][is_labelled]
    )
    blur = functional.smooth_l1_loss(outputs[:, 2], targets[:, 2], beta=0.3)
    noise = functional.smooth_l1_loss(outputs[:, 3], targets[:, 3], beta=0.1)
    return 2 * covers + BLUR_WEIGHT * blur + NOISE_WEIGHT * noise


def train_network(inputs: Floats, targets: Floats, epochs: int) -> QualityNetwork:
    torch.manual_seed(0)
    network = QualityNetwork()
    network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    steps = epochs * math.ceil(len(inputs) / BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.1)
    for epoch in range(epochs):
        for rows in torch.split(torch.randperm(len(inputs)), BATCH_SIZE):
            crops = torch.from_numpy(inputs[rows.numpy()]).float()
            if epoch % 2:
                crops = crops.flip(-1)
            loss = _loss(network(crops), torch.from_numpy(targets[rows.numpy()]))
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            schedule.step()
    return network.eval()

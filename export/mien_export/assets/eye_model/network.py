"""The eye network, and its training on patches that are moved and spoilt as cameras would."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.analysis.face.eyes import INPUT_PX, MARGIN
from mien_export.assets.eye_model.teacher import PATCH_PX, TEACHER_MARGIN, LabelledEyes
from mien_export.assets.layers import convolution

BATCH_SIZE = 128
LEARNING_RATE = 8e-3
WEIGHT_DECAY = 0.05
# In grey levels. Keeps the noise in a flat patch from being stretched into a picture.
LEAST_CONTRAST = 2.0
# About the deviation of each answer, in widths of the eye.
ANSWER_SCALES = (0.08, 0.05, 0.03)
# Deviations of the moves: in half patches, as a share of the size, and in radians.
SHIFT = 0.035
STRETCH = 0.07
TURN_RAD = 0.03
# A spoilt patch has at most this much of each. Noise is a share of the patch's contrast.
SPOILT_SHARE = 0.5
MOST_LOG_GAMMA = 0.5
MOST_LIGHT_SLOPE = 0.4
MOST_NOISE = 0.3
COARSE_PX = 14


class EyeNetwork(nn.Module):
    """From (eyes, INPUT_PX, INPUT_PX) grey levels to (eyes, 3), as `eyes.EyeReader` reads them."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            convolution(1, 16, size=5),
            convolution(16, 32),
            convolution(32, 32, stride=1),
            convolution(32, 48),
            nn.Flatten(),
            nn.Linear(48 * (INPUT_PX // 8) ** 2, 64),
            nn.ReLU(),
        )
        self.head = nn.Linear(64, len(ANSWER_SCALES))

    def forward(self, patches: Tensor) -> Tensor:
        centred = patches[:, None] - patches[:, None].mean((2, 3), keepdim=True)
        variance = (centred * centred).mean((2, 3), keepdim=True)
        hidden = self.layers(centred * torch.rsqrt(variance + LEAST_CONTRAST**2))
        answers: Tensor = self.head(hidden) * torch.tensor(ANSWER_SCALES)
        return answers


def _moved(patches: Tensor, answers: Tensor) -> tuple[Tensor, Tensor]:
    """The network's smaller view of each patch, with the answers that hold for that view."""
    count = len(patches)
    across, down = torch.exp(STRETCH * torch.randn(2, count))
    turn = TURN_RAD * torch.randn(count)
    right, below = SHIFT * torch.randn(2, count)
    maps = torch.stack([across, -turn, right, turn, down, below], dim=1).reshape(count, 2, 3)
    size = [count, 1, INPUT_PX, INPUT_PX]
    grid = functional.affine_grid(maps * (MARGIN / TEACHER_MARGIN), size, align_corners=False)
    views = functional.grid_sample(patches, grid, padding_mode="border", align_corners=False)
    return views, answers / torch.stack([down, across, down], dim=1)


def _spoilt(views: Tensor) -> Tensor:
    """Few pixels, another light and noise, none of which changes an answer."""

    def amounts() -> Tensor:
        shape = (len(views), 1, 1, 1)
        return torch.rand(shape) * (torch.rand(shape) < SPOILT_SHARE)

    def signed_amounts() -> Tensor:
        return amounts() - amounts()

    coarse = functional.interpolate(views, COARSE_PX, mode="bilinear")
    views = views.lerp(functional.interpolate(coarse, INPUT_PX, mode="bilinear"), amounts())
    views = 255 * (views / 255) ** torch.exp(MOST_LOG_GAMMA * signed_amounts())
    ramp = MOST_LIGHT_SLOPE * torch.linspace(-1, 1, INPUT_PX)
    views = views * (1 + signed_amounts() * ramp + signed_amounts() * ramp[:, None])
    noise = MOST_NOISE * amounts() * views.std((2, 3), keepdim=True)
    return views + noise * torch.randn_like(views)


def train_network(eyes: LabelledEyes, weights: Tensor, steps: int) -> EyeNetwork:
    """Each eye is drawn as often as its weight says."""
    torch.manual_seed(0)
    network = EyeNetwork()
    network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.05)
    patches = torch.from_numpy(eyes.grey).reshape(-1, 1, PATCH_PX, PATCH_PX)
    scales = torch.tensor(ANSWER_SCALES)
    drawn = torch.multinomial(weights, steps * BATCH_SIZE, replacement=True)
    for rows in torch.split(drawn, BATCH_SIZE):
        views, answers = _moved(patches[rows].float(), torch.from_numpy(eyes.answers)[rows])
        guesses = network(_spoilt(views)[:, 0])
        loss = functional.smooth_l1_loss(guesses / scales, answers / scales, beta=0.2)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    return network.eval()

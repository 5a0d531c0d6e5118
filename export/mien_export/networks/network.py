"""Any architecture, as a body that gives an embedding and a classifier on top of it."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from mien.analysis.imaging.crop import View
from mien.common.arrays import Floats, Pixels

PIXELS_A_BATCH = 256 * 48 * 48


def computing_device() -> torch.device:
    """The GPU that torchrun gave this process, or the first, or else the processor."""
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("cpu")


class Network(nn.Module):
    def __init__(self, body: nn.Module, view: View, classes: int, dropout: float) -> None:
        super().__init__()
        self.body, self.view = body.eval(), view
        with torch.no_grad():
            width = self.embed(self.example()).shape[1]
        self.dropout, self.classifier = nn.Dropout(dropout), nn.Linear(width, classes)

    @property
    def device(self) -> torch.device:
        return next(self.body.parameters()).device

    def example(self) -> Tensor:
        size = self.view.size_px
        return torch.zeros(1, self.view.channels, size, size, device=self.device)

    def batch(self, crops: Iterable[Pixels | Floats]) -> Tensor:
        """(faces, channels, size, size), with the channels last in memory."""
        values = torch.from_numpy(np.stack([self.view(crop) for crop in crops]))
        return values.permute(0, 3, 1, 2).to(self.device, memory_format=torch.channels_last)

    def embed(self, batch: Tensor) -> Tensor:
        return torch.flatten(self.body(batch), 1)

    def forward(self, batch: Tensor) -> Tensor:
        return cast(Tensor, self.classifier(self.dropout(self.embed(batch))))

    @torch.no_grad()
    def embed_crops(self, crops: Pixels) -> Floats:
        self.eval()
        count = max(1, PIXELS_A_BATCH // self.view.size_px**2)
        batches = (self.batch(crops[i : i + count]) for i in range(0, len(crops), count))
        return torch.cat([self.embed(batch).float().cpu() for batch in batches]).numpy()

    @torch.no_grad()
    def logits(self, embeddings: Floats) -> Floats:
        logits: Tensor = self.classifier(torch.from_numpy(embeddings).to(self.device))
        return logits.float().cpu().numpy()

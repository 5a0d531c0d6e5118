"""Any architecture, as a body that gives an embedding and a classifier on top of it."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from mien.analysis.imaging.crop import FER_PX, View
from mien.common.arrays import Floats, Pixels

# Larger batches no longer fit a processor's cache, and run more slowly.
PIXELS_A_BATCH = 64 * FER_PX**2


def computing_device() -> torch.device:
    """The GPU that torchrun gave this process, or the first, or else the processor."""
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("cpu")


def as_batch(view: View, crops: Iterable[Pixels | Floats]) -> Tensor:
    """(faces, channels, size, size), with the channels last in memory."""
    return torch.from_numpy(np.stack([view(crop) for crop in crops])).permute(0, 3, 1, 2)


class TracedBody(nn.Module):
    """A body that holds shapes and axes in tensors, as ONNX does.

    torch.export wants them as plain numbers, and gets them from a trace of one picture.
    `embedding_tensor` is its output's name in the file that it came from.
    """

    embedding_tensor: str


class Network(nn.Module):
    def __init__(self, body: nn.Module, view: View, classes: int, dropout: float) -> None:
        super().__init__()
        self.body = body.eval()
        self.view = view
        with torch.no_grad():
            embedding_width = self.embed(self.example()).shape[1]
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(embedding_width, classes)

    @property
    def device(self) -> torch.device:
        return next(self.body.parameters()).device

    @property
    def size(self) -> int:
        """The number of the body's weights."""
        return sum(parameter.numel() for parameter in self.body.parameters())

    @property
    def embedding_tensor(self) -> str | None:
        return self.body.embedding_tensor if isinstance(self.body, TracedBody) else None

    def example(self) -> Tensor:
        """A batch of one blank input."""
        size = self.view.size_px
        return torch.zeros(1, self.view.channels, size, size, device=self.device)

    def batch(self, crops: Iterable[Pixels | Floats]) -> Tensor:
        return as_batch(self.view, crops).to(self.device, memory_format=torch.channels_last)

    def embed(self, batch: Tensor) -> Tensor:
        return torch.flatten(self.body(batch), 1)

    def classify(self, embeddings: Tensor) -> Tensor:
        return cast(Tensor, self.classifier(self.dropout(embeddings)))

    def forward(self, batch: Tensor) -> Tensor:
        return self.classify(self.embed(batch))

    @torch.no_grad()
    def embed_crops(self, crops: Pixels) -> Floats:
        """(faces, embedding), for any number of crops."""
        self.eval()
        batch_size = max(1, PIXELS_A_BATCH // self.view.size_px**2)
        starts = range(0, len(crops), batch_size)
        batches = (self.batch(crops[start : start + batch_size]) for start in starts)
        return torch.cat([self.embed(batch).float().cpu() for batch in batches]).numpy()

    @torch.no_grad()
    def logits(self, embeddings: Floats) -> Floats:
        logits: Tensor = self.classifier(torch.from_numpy(embeddings).to(self.device))
        return logits.float().cpu().numpy()

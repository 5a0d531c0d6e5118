"""What a network is trained towards: which faces it sees in an epoch, and the loss on them."""

from typing import NamedTuple, Protocol

import torch
from numpy.random import Generator
from torch import Tensor, nn

from mien.common.arrays import Ints, Pixels
from mien_export.datasets.faces import Faces
from mien_export.recipes.network import Phase


class Outputs(NamedTuple):
    embeddings: Tensor
    logits: Tensor


class Objective(Protocol):
    """Its examples are numbered from 0 to below its length."""

    def __len__(self) -> int: ...

    def draw_epoch(self, phase: Phase, rng: Generator) -> Ints:
        """The examples of one epoch, in the order in which they are shown."""

    def crops(self, rows: Ints) -> Pixels: ...

    def loss(self, outputs: Outputs, rows: Ints) -> Tensor: ...


class LabelObjective:
    """Every face once an epoch, against the shares of its votes, or against their majority."""

    def __init__(self, faces: Faces, *, soft: bool) -> None:
        self._faces = faces if soft else faces.with_majority()
        self._targets = self._faces.shares if soft else self._faces.labels

    def __len__(self) -> int:
        return len(self._faces)

    def draw_epoch(self, phase: Phase, rng: Generator) -> Ints:
        return rng.permutation(len(self))

    def crops(self, rows: Ints) -> Pixels:
        return self._faces.crops[rows]

    def loss(self, outputs: Outputs, rows: Ints) -> Tensor:
        targets = torch.from_numpy(self._targets[rows]).to(outputs.logits.device)
        return nn.functional.cross_entropy(outputs.logits, targets)

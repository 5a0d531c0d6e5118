"""A network's input, batch by batch. With a GPU to feed, other processes prepare it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from mien.analysis.imaging.crop import View
from mien.common.arrays import Ints, Pixels
from mien.common.cores import usable_cores
from mien_export.networks.network import as_batch, computing_device
from mien_export.recipes.network import Augmentation
from mien_export.training.networks import distributed
from mien_export.training.networks.augment import AUGMENTATIONS

MOST_WORKERS = 16


class BatchPlan(NamedTuple):
    """What one batch holds. It has its own seed, so it is the same whichever process makes it."""

    rows: Ints
    augmentation: Augmentation | None = None
    seed: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Batches(Dataset[Tensor]):
    """`crops` gives the crops of some rows."""

    view: View
    crops: Callable[[Ints], Pixels]

    def __getitem__(self, plan: BatchPlan) -> Tensor:
        crops = self.crops(plan.rows)
        if plan.augmentation is None:
            return as_batch(self.view, crops)
        augment = AUGMENTATIONS[plan.augmentation]
        rng = np.random.default_rng(plan.seed)
        return as_batch(self.view, (augment(crop, rng) for crop in crops))

    def stream(self, plans: Iterable[BatchPlan]) -> Iterator[Tensor]:
        """One batch for each plan, on the computing device."""
        device = computing_device()
        has_gpu = device.type == "cuda"
        loader = DataLoader(
            self,
            sampler=plans,
            batch_size=None,
            num_workers=_workers() if has_gpu else 0,
            pin_memory=has_gpu,
            generator=torch.Generator(),  # or it would draw from the one that dropout uses
        )
        for batch in loader:
            yield batch.to(device, memory_format=torch.channels_last, non_blocking=True)


def _workers() -> int:
    """One core is left to each training process."""
    cores_each = usable_cores() // distributed.size()
    return min(max(cores_each - 1, 0), MOST_WORKERS)

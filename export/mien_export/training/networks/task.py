"""What a network is trained on, and which batch it is shown when."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from mien_export.datasets.faces import Faces
from mien_export.recipes.network import Augmentation, NetworkRecipe, Phase
from mien_export.training.networks import distributed
from mien_export.training.networks.batches import Batches, BatchPlan
from mien_export.training.networks.objectives import Objective

# Batch norm cannot learn from a single face.
FEWEST_FACES_A_PROCESS = 2


@dataclass(frozen=True, eq=False)
class Task:
    recipe: NetworkRecipe
    objective: Objective
    validation: Faces
    seed: int

    @property
    def schedule(self) -> list[tuple[Phase, int]]:
        """For each epoch, its phase and its number within that."""
        return [(phase, index) for phase in self.recipe.phases for index in range(phase.epochs)]

    @property
    def batches(self) -> Batches:
        return Batches(self.recipe.input, self.objective.crops)

    def augmentation_in(self, phase: Phase) -> Augmentation:
        return phase.augmentation or self.recipe.augmentation

    def plans(self, epoch: int) -> list[BatchPlan]:
        """This process's share of each batch. They depend on nothing but the seed and the epoch."""
        phase, _ = self.schedule[epoch]
        shown = self.objective.draw_epoch(phase, np.random.default_rng([self.seed, epoch]))
        batch_size = max(self.recipe.batch_size, FEWEST_FACES_A_PROCESS * distributed.size())
        steps = np.array_split(shown, max(1, len(shown) // batch_size))
        augmentation = self.augmentation_in(phase)
        seed = (self.seed, epoch, distributed.rank() + 1)
        return [
            BatchPlan(distributed.own_share(rows), augmentation, (*seed, step))
            for step, rows in enumerate(steps)
        ]

    def batches_from(self, first_epoch: int) -> Iterator[Tensor]:
        """One stream to the last epoch, so that the processes that prepare it start only once."""
        epochs = range(first_epoch, len(self.schedule))
        return self.batches.stream(plan for epoch in epochs for plan in self.plans(epoch))

"""Dense-sparse-dense training, with any sequence of phases, resumable after every epoch."""

import copy
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from mien.common.arrays import Ints
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.datasets.faces import Faces
from mien_export.networks.history import History
from mien_export.networks.network import Network, computing_device
from mien_export.packing.prune import Cut, channel_masks
from mien_export.recipes.network import NetworkRecipe, Phase
from mien_export.training.networks import augment
from mien_export.training.networks import distributed as team
from mien_export.training.networks.rates import optimizers_for, rate_share
from mien_export.training.networks.sparsity import (
    Masks,
    apply_masks,
    kernel_names,
    magnitude_masks,
    scan_layers,
)

log = logging.getLogger(__name__)
BATCHES_TO_RANK_CHANNELS = 64
FACES_IN_A_RANKING_BATCH = 32
State = dict[str, Tensor]


class Checkpoints(NamedTuple):
    """`last_dense` is empty unless a sparse phase follows the last dense one."""

    final: State
    last_dense: State
    history: History


def low_precision(device: torch.device) -> torch.autocast:
    """bfloat16 trains three times as fast where the hardware has it, and crawls elsewhere."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native, cache_enabled=False)


def softmax_accuracy(network: Network, faces: Faces) -> float:
    with low_precision(network.device):
        logits = network.logits(network.embed_crops(faces.crops))
    return float(np.mean(logits.argmax(axis=1) == faces.labels))


def _placed(network: Network) -> Network:
    network.to(computing_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


class _Trainer:
    def __init__(
        self, network: Network, recipe: NetworkRecipe, seed: int, train: Faces, validation: Faces
    ) -> None:
        self.network = _placed(network)
        self.recipe, self.seed, self.validation = recipe, seed, validation
        self.faces = train if recipe.soft_labels else train.with_majority()
        self.optimizers: list[torch.optim.Optimizer] = []
        self._model: nn.Module = network
        self._cut: Cut | None = None
        self.masks: Masks = {}
        self.last_dense: State = {}
        self.history = History()

    def save(self, path: Path) -> None:
        state = {
            "network": self.network.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "masks": self.masks,
            "last_dense": self.last_dense,
            "history": self.history.model_dump_json(),
        }
        with replacing(path) as file:
            torch.save(state, file)

    def restore(self, path: Path) -> list[dict[str, Any]]:
        """Returns the optimizers' states, for `enter`."""
        state = torch.load(path, self.network.device, weights_only=True)
        self.network.load_state_dict(state["network"])
        self.masks, self.last_dense = state["masks"], state["last_dense"]
        self.history = History.model_validate_json(state["history"])
        return list(state["optimizers"])

    def enter(self, phase: Phase, optimizer_states: list[dict[str, Any]]) -> None:
        """A channels phase trains a copy without them, which is much faster."""
        self._cut = Cut(self.network) if phase.kind == "channels" else None
        learner = _placed(self._cut.slim if self._cut else self.network)
        self._model = nn.parallel.DistributedDataParallel(learner) if team.size() > 1 else learner
        self.optimizers = optimizers_for(learner, self.recipe)
        for optimizer, saved in zip(self.optimizers, optimizer_states, strict=False):
            optimizer.load_state_dict(saved)

    def accuracy(self) -> float:
        return softmax_accuracy(self._cut.slim if self._cut else self.network, self.validation)

    def _loss(self, model: nn.Module, rows: Ints, rng: np.random.Generator) -> Tensor:
        change = (
            augment.flipped if self.recipe.augmentation == "flips" else augment.as_a_camera_might
        )
        batch = self.network.batch(change(crop, rng) for crop in self.faces.crops[rows])
        shares = self.faces.shares[rows]
        targets = torch.from_numpy(shares if self.recipe.soft_labels else shares.argmax(axis=1))
        with low_precision(batch.device):
            return nn.functional.cross_entropy(model(batch), targets.to(batch.device))

    def _ranking_losses(self) -> Iterator[Tensor]:
        rng = np.random.default_rng(self.seed)
        for _ in range(BATCHES_TO_RANK_CHANNELS):
            rows = rng.integers(len(self.faces), size=FACES_IN_A_RANKING_BATCH)
            yield self._loss(self.network, rows, rng)

    def _choose_masks(self, phase: Phase) -> Masks:
        if phase.kind == "dense":
            return {}
        if phase.kind == "channels":
            return channel_masks(self.network, float(phase.sparsity), self._ranking_losses())
        names = kernel_names(self.network, self.recipe.spared_layers)
        if isinstance(phase.sparsity, float):
            return magnitude_masks(self.network, dict.fromkeys(names, phase.sparsity))
        log.info("%s: scanning the sensitivity of %d layers", self.recipe.name, len(names))
        self.history.scan = scan_layers(self.network, names, self.accuracy)
        return magnitude_masks(self.network, self.history.scan.sparsities)

    def begin(self, phase: Phase) -> None:
        self._cut = None
        masks = team.by_the_leader(
            lambda: {n: m.cpu() for n, m in self._choose_masks(phase).items()}
        )
        self.masks = {name: keep.to(self.network.device) for name, keep in masks.items()}
        apply_masks(self.network, self.masks)

    def run_epoch(self, epoch: int) -> None:
        # Seeded by the epoch, so that a resumed run equals an unbroken one.
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.faces))
        rng = np.random.default_rng([self.seed, epoch, team.rank() + 1])
        torch.manual_seed(int(rng.integers(2**31)))
        steps = max(1, len(order) // max(self.recipe.batch_size, 2 * team.size()))
        batches = np.array_split(order, steps)
        model, masks = self._model.train(), {} if self._cut else self.masks
        for step, rows in enumerate(tqdm(batches, leave=False, disable=team.rank() > 0 or None)):
            loss = self._loss(model, rows[team.rank() :: team.size()], rng)
            if not loss.isfinite():
                raise MienError(f"{self.recipe.name}: training diverged; lower its learning_rate")
            model.zero_grad()
            torch.autograd.backward(loss)
            for name, keep in masks.items():
                if (gradient := self.network.get_parameter(name).grad) is not None:
                    gradient.mul_(keep)
            share = rate_share(self.recipe, epoch + (step + 0.5) / steps, self.history.accuracies)
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * share
                with low_precision(self.network.device):
                    optimizer.step()
            apply_masks(self.network, masks)
        if self._cut:
            self._cut.write_back()


def train_network(
    network: Network, recipe: NetworkRecipe, seed: int, train: Faces, validation: Faces, path: Path
) -> Checkpoints:
    """Run the recipe's phases on `network`, going on from the checkpoint at `path`."""
    trainer = _Trainer(network, recipe, seed, train, validation)
    saved = trainer.restore(path) if path.exists() else []
    schedule = [(phase, index == 0) for phase in recipe.phases for index in range(phase.epochs)]
    for epoch in range(len(trainer.history.accuracies), len(schedule)):
        started_s = time.monotonic()
        phase, is_first = schedule[epoch]
        if epoch and epoch == recipe.dsd_epochs:
            trainer.last_dense = copy.deepcopy(network.state_dict())
        if is_first:
            trainer.begin(phase)
        if is_first or not trainer.optimizers:
            trainer.enter(phase, [] if is_first else saved)
        trainer.run_epoch(epoch)
        trainer.history.accuracies.append(team.by_the_leader(trainer.accuracy))
        team.by_the_leader(lambda: trainer.save(path))
        log.info(
            "%s: epoch %d of %d, %s: validation %.1f%%, %.0f s",
            *(recipe.name, epoch + 1, len(schedule), phase.kind),
            *(100 * trainer.history.accuracies[-1], time.monotonic() - started_s),
        )
    return Checkpoints(network.cpu().state_dict(), trainer.last_dense, trainer.history)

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
from mien_export.networks.network import Network
from mien_export.packing.prune import Cut, Masks, channel_masks
from mien_export.recipes.network import Phase
from mien_export.training.networks import distributed
from mien_export.training.networks.batches import BatchPlan
from mien_export.training.networks.objectives import Outputs
from mien_export.training.networks.precision import low_precision, on_computing_device
from mien_export.training.networks.rates import optimizers_for, rate_share, set_rates
from mien_export.training.networks.sparsity import (
    apply_masks,
    kernel_names,
    magnitude_masks,
    scan_layers,
)
from mien_export.training.networks.task import Task

log = logging.getLogger(__name__)
BATCHES_TO_RANK_CHANNELS = 64
FACES_IN_A_RANKING_BATCH = 32
State = dict[str, Tensor]
OptimizerState = dict[str, Any]


class Checkpoints(NamedTuple):
    """`last_dense` is empty unless a sparse phase follows the last dense one."""

    final: State
    last_dense: State
    history: History


def softmax_accuracy(network: Network, faces: Faces) -> float:
    with low_precision(network.device):
        logits = network.logits(network.embed_crops(faces.crops))
    return float(np.mean(logits.argmax(axis=1) == faces.labels))


class _WithEmbeddings(nn.Module):
    """Gives both outputs from one call, which is all that DistributedDataParallel watches."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Tensor) -> Outputs:
        embeddings = self.network.embed(batch)
        logits = self.network.classify(embeddings)
        return Outputs(embeddings.float(), logits.float())


class _Trainer:
    def __init__(self, network: Network, task: Task) -> None:
        self.network = on_computing_device(network)
        self.last_dense: State = {}
        self.history = History()
        self._task = task
        self._masks: Masks = {}
        self._cut: Cut | None = None
        self._model: nn.Module = _WithEmbeddings(network)
        self._optimizers: list[torch.optim.Optimizer] = []

    def save(self, path: Path) -> None:
        state = {
            "network": self.network.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
            "masks": self._masks,
            "last_dense": self.last_dense,
            "history": self.history.model_dump_json(),
        }
        with replacing(path) as file:
            torch.save(state, file)

    def restore(self, path: Path) -> list[OptimizerState]:
        """Returns the optimizers' states, for `resume_phase`."""
        state = torch.load(path, self.network.device, weights_only=True)
        self.network.load_state_dict(state["network"])
        self._masks = state["masks"]
        self.last_dense = state["last_dense"]
        self.history = History.model_validate_json(state["history"])
        return list(state["optimizers"])

    def begin_phase(self, phase: Phase) -> None:
        self._cut = None
        masks = distributed.by_the_leader(lambda: _on_cpu(self._choose_masks(phase)))
        self._masks = {name: keep.to(self.network.device) for name, keep in masks.items()}
        apply_masks(self.network, self._masks)
        self._prepare_to_learn(phase)

    def resume_phase(self, phase: Phase, optimizer_states: list[OptimizerState]) -> None:
        self._prepare_to_learn(phase)
        for optimizer, state in zip(self._optimizers, optimizer_states, strict=True):
            optimizer.load_state_dict(state)

    def _prepare_to_learn(self, phase: Phase) -> None:
        # A channels phase trains a copy that lacks them, which is much faster.
        self._cut = Cut(self.network) if phase.kind == "channels" else None
        learner = on_computing_device(self._learner)
        self._model = _WithEmbeddings(learner)
        if distributed.size() > 1:
            self._model = nn.parallel.DistributedDataParallel(self._model)
        self._optimizers = optimizers_for(learner, self._task.recipe)

    @property
    def _learner(self) -> Network:
        return self._cut.slim if self._cut else self.network

    def accuracy(self) -> float:
        return softmax_accuracy(self._learner, self._task.validation)

    def _choose_masks(self, phase: Phase) -> Masks:
        recipe = self._task.recipe
        if phase.kind == "dense":
            return {}
        if phase.kind == "channels":
            return channel_masks(self.network, float(phase.sparsity), self._ranking_losses(phase))
        names = kernel_names(self.network, recipe.spared_layers)
        if isinstance(phase.sparsity, float):
            return magnitude_masks(self.network, dict.fromkeys(names, phase.sparsity))
        log.info("%s: scanning the sensitivity of %d layers", recipe.name, len(names))
        self.history.scan = scan_layers(self.network, names, self.accuracy)
        return magnitude_masks(self.network, self.history.scan.sparsities)

    def _ranking_losses(self, phase: Phase) -> Iterator[Tensor]:
        task = self._task
        rng = np.random.default_rng(task.seed)
        model = _WithEmbeddings(self.network)
        for step in range(BATCHES_TO_RANK_CHANNELS):
            rows = rng.integers(len(task.objective), size=FACES_IN_A_RANKING_BATCH)
            batch = task.batches[BatchPlan(rows, task.augmentation_in(phase), (task.seed, step))]
            yield self._loss(model, batch.to(self.network.device), rows)

    def _loss(self, model: nn.Module, batch: Tensor, rows: Ints) -> Tensor:
        with low_precision(batch.device):
            outputs = model(batch)
        return self._task.objective.loss(outputs, rows)

    def run_epoch(self, epoch: int, batches: Iterator[Tensor]) -> None:
        """Takes from `batches` one for each of the epoch's plans."""
        plans = self._task.plans(epoch)
        # Seeded by the epoch, so that a resumed run equals an unbroken one.
        rng = np.random.default_rng([self._task.seed, epoch, distributed.rank() + 1])
        torch.manual_seed(int(rng.integers(2**31)))

        self._model.train()
        progress = tqdm(plans, leave=False, disable=None if distributed.is_leader() else True)
        for step, plan in enumerate(progress):
            loss = self._loss(self._model, next(batches), plan.rows)
            self._descend(loss, epochs_done=epoch + (step + 0.5) / len(plans))
        if self._cut:
            self._cut.write_back()

    def _descend(self, loss: Tensor, epochs_done: float) -> None:
        recipe = self._task.recipe
        if not loss.isfinite():
            raise MienError(f"{recipe.name}: training diverged; lower its learning_rate")
        self._model.zero_grad()
        torch.autograd.backward(loss)
        masks = {} if self._cut else self._masks
        for name, keep in masks.items():
            gradient = self.network.get_parameter(name).grad
            if gradient is not None:
                gradient.mul_(keep)
        share = rate_share(recipe, epochs_done, self.history.accuracies)
        for optimizer in self._optimizers:
            set_rates(optimizer, share)
            with low_precision(self.network.device):
                optimizer.step()
        apply_masks(self.network, masks)


def _on_cpu(masks: Masks) -> Masks:
    return {name: keep.cpu() for name, keep in masks.items()}


def train_network(network: Network, task: Task, checkpoint: Path) -> Checkpoints:
    """Run the recipe's phases on `network`, going on from `checkpoint` if that exists."""
    recipe = task.recipe
    trainer = _Trainer(network, task)
    optimizer_states = trainer.restore(checkpoint) if checkpoint.exists() else []
    schedule = task.schedule
    first_epoch = len(trainer.history.accuracies)
    batches = task.batches_from(first_epoch)
    for epoch in range(first_epoch, len(schedule)):
        started_s = time.monotonic()
        phase, epoch_in_phase = schedule[epoch]
        if epoch > 0 and epoch == recipe.dsd_epochs:
            trainer.last_dense = copy.deepcopy(network.state_dict())
        if epoch_in_phase == 0:
            trainer.begin_phase(phase)
        elif epoch == first_epoch:
            trainer.resume_phase(phase, optimizer_states)
        trainer.run_epoch(epoch, batches)
        accuracy = distributed.by_the_leader(trainer.accuracy)
        trainer.history.accuracies.append(accuracy)
        distributed.by_the_leader(lambda: trainer.save(checkpoint))
        progress = f"{recipe.name}: epoch {epoch + 1} of {len(schedule)}, {phase.kind}"
        elapsed_s = time.monotonic() - started_s
        log.info("%s: validation %.1f%%, %.0f s", progress, 100 * accuracy, elapsed_s)
    return Checkpoints(network.cpu().state_dict(), trainer.last_dense, trainer.history)

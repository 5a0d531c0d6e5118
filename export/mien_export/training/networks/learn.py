"""A recipe's networks: each is trained and then distilled, unless an earlier run did the same."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch

from mien.common.arrays import Arrays
from mien.common.errors import MienError
from mien_export.common.cache import file_hash, key_of, stage_path
from mien_export.datasets.faces import Dataset
from mien_export.datasets.unlabelled import list_photos, read_photos
from mien_export.networks.build import load_network
from mien_export.networks.network import Network
from mien_export.networks.stored import coarsened, to_arrays
from mien_export.packing.trained import (
    DistillationRecord,
    NetworkRecord,
    Weights,
    read_weights,
    records_in,
)
from mien_export.recipes.distillation import DistillationRecipe, TeacherRecipe
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe
from mien_export.training.networks import distributed
from mien_export.training.networks.distillation import (
    DistillationObjective,
    TeacherTargets,
    ask_teachers,
)
from mien_export.training.networks.dsd import train_network
from mien_export.training.networks.objectives import LabelObjective
from mien_export.training.networks.start import at_its_start, origin_of
from mien_export.training.networks.task import Task
from mien_export.training.networks.teachers import build_teacher

log = logging.getLogger(__name__)


class Learnt(NamedTuple):
    record: NetworkRecord
    weights: Weights


@dataclass(frozen=True, eq=False)
class _Run:
    """`folder` holds earlier trainings, and `cache` the stages of unfinished ones."""

    recipe: Recipe
    dataset: Dataset
    folder: Path
    cache: Path

    def earlier(self, key: str) -> Iterator[Learnt]:
        """The networks in the folder that were trained as `key` says."""
        for record in records_in(self.folder).values():
            for name, network in record.networks.items():
                if network.key == key:
                    yield Learnt(network, read_weights(self.folder, record, name))


def _train(run: _Run, recipe: NetworkRecipe, network: Network, key: str) -> Learnt:
    objective = LabelObjective(run.dataset.train, soft=recipe.soft_labels)
    task = Task(recipe, objective, run.dataset.validation, run.recipe.seed)
    result = train_network(network, task, stage_path(run.cache, "network.pt", key))
    last_dense = to_arrays(result.last_dense, coarse=True)
    weights = Weights(to_arrays(result.final), last_dense, distilled={})
    return Learnt(NetworkRecord(key=key, history=result.history), weights)


def _check_for_a_gpu(recipe: Recipe) -> None:
    """A recipe that merely inherits its distillation must not begin one that takes days."""
    if recipe.distillation and recipe.distillation.use is None and not torch.cuda.is_available():
        raise MienError(
            "distillation takes 20 minutes on a GPU and days without one; set"
            " distillation.use = false to go without it, or true to wait for it"
        )


def _learn_from_labels(run: _Run) -> dict[str, Learnt]:
    seed = run.recipe.seed
    learnt = {}
    waiting = []
    # All are built first, so that a wrong file in the last shows before the first is trained.
    recipes = [recipe for recipe in run.recipe.trained_networks if recipe.can_learn]
    for recipe in recipes:
        origin = origin_of(recipe, run.folder)
        origin_key = origin.key if origin else None
        key = key_of(recipe.identity(), seed, run.dataset.fingerprint, origin_key)
        earlier = next(run.earlier(key), None)
        if earlier:
            log.info("%s: already trained, in %s", recipe.name, run.folder)
            record = NetworkRecord(key=key, history=earlier.record.history)
            learnt[recipe.name] = Learnt(record, replace(earlier.weights, distilled={}))
        else:
            waiting.append((recipe, at_its_start(recipe, run.dataset.labels, origin, seed), key))
    if any(recipe.name in run.recipe.students for recipe, _, _ in waiting):
        _check_for_a_gpu(run.recipe)
    for recipe, network, key in waiting:
        learnt[recipe.name] = _train(run, recipe, network, key)
    return {recipe.name: learnt[recipe.name] for recipe in recipes}


def _teacher_key(run: _Run, teacher: TeacherRecipe) -> str:
    return key_of(teacher.identity(), run.recipe.seed, run.dataset.fingerprint)


def _fine_tune(run: _Run, teacher: TeacherRecipe) -> Network:
    """A teacher is kept in the cache alone: it is far too large to commit."""
    dataset = run.dataset
    crop_px = dataset.crop_format.size_px
    # One model at two sizes should also see the faces in two orders, and so err differently.
    seed = run.recipe.seed + teacher.size_px
    network = build_teacher(teacher, crop_px, len(dataset.labels), seed)
    objective = LabelObjective(dataset.train, soft=True)
    task = Task(teacher.network(crop_px), objective, dataset.validation, seed)
    train_network(network, task, stage_path(run.cache, "teacher.pt", _teacher_key(run, teacher)))
    return network


class _Distiller:
    def __init__(
        self, run: _Run, recipe: DistillationRecipe, learnt: dict[str, Learnt], photos: list[Path]
    ) -> None:
        self._run = run
        self._recipe = recipe
        self._learnt = learnt
        self._photos = photos
        self._photos_key = key_of(sorted(map(file_hash, photos))) if photos else None
        self._teacher_keys = [_teacher_key(run, teacher) for teacher in recipe.teachers.values()]

    def distil(self, student: NetworkRecipe) -> Learnt:
        before = self._learnt[student.name]
        key = key_of(before.record.key, self._teacher_keys, self._recipe.identity(student.name))
        for earlier in self._run.earlier(before.record.key):
            if self._is_the_same(earlier.record.distillation, key):
                log.info("%s: already distilled, in %s", student.name, self._run.folder)
                return earlier
        distillation, distilled = self._teach(student, key)
        record = before.record.model_copy(update={"distillation": distillation})
        return Learnt(record, replace(before.weights, distilled=distilled))

    def _is_the_same(self, earlier: DistillationRecord | None, key: str) -> bool:
        """With no photos at hand, a student that had some is better than a new one."""
        if earlier is None or earlier.key != key:
            return False
        return self._photos_key in (None, earlier.photos_key)

    def _teach(self, student: NetworkRecipe, key: str) -> tuple[DistillationRecord, Arrays]:
        run = self._run
        targets = self._targets()
        network = load_network(student, self._learnt[student.name].weights.final)
        objective = DistillationObjective(targets, network, self._recipe)
        task = Task(student, objective, run.dataset.validation, run.recipe.seed)
        log.info("%s: distilling", student.name)
        checkpoint = stage_path(run.cache, "student.pt", key, self._photos_key)
        result = train_network(network, task, checkpoint)
        record = DistillationRecord(key=key, photos_key=self._photos_key, history=result.history)
        return record, to_arrays(result.final)

    def _targets(self) -> TeacherTargets:
        inputs = (self._teacher_keys, self._photos_key, self._recipe.pool_identity())
        path = stage_path(self._run.cache, "answers.npz", *inputs)
        if not distributed.by_the_leader(path.exists):
            _check_for_a_gpu(self._run.recipe)
            teachers = [_fine_tune(self._run, each) for each in self._recipe.teachers.values()]
            distributed.by_the_leader(lambda: self._ask(teachers).save(path))
        return TeacherTargets.load(path)

    def _ask(self, teachers: list[Network]) -> TeacherTargets:
        dataset = self._run.dataset
        unlabelled = read_photos(self._photos, dataset.crop_format)
        return ask_teachers(
            teachers, dataset.train, unlabelled, self._recipe, self._run.recipe.seed
        )


def learn_networks(
    recipe: Recipe, dataset: Dataset, folder: Path, cache: Path, data: Path | None = None
) -> dict[str, Learnt]:
    """`data` is the data sets' folder, in which distillation looks for FairFace."""
    run = _Run(recipe, dataset, folder, cache)
    if recipe.distillation is None or not recipe.students:
        return _compacted(_learn_from_labels(run), recipe)
    photos = list_photos(recipe.distillation.path, data)
    learnt = _learn_from_labels(run)
    distiller = _Distiller(run, recipe.distillation, learnt, photos)
    distilled = {name: distiller.distil(student) for name, student in recipe.students.items()}
    return _compacted(learnt | distilled, recipe)


def _compacted(learnt: dict[str, Learnt], recipe: Recipe) -> dict[str, Learnt]:
    """Weights that do not go into the bundle are kept with 8-bit kernels, to save room."""
    compacted = dict(learnt)
    for name, (record, weights) in learnt.items():
        if weights.distilled or name not in recipe.features.parts:
            compacted[name] = Learnt(record, replace(weights, final=coarsened(weights.final)))
    return compacted

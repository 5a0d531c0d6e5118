"""Distillation: a student learns to give, for a spoilt face, its teachers' answer to the clean one.

An answer has two parts. The scores teach the expression. The features keep the student's whole
embedding still when the light or the camera changes, which the alerts and the lessons rely on.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from mien.analysis.expression.classifier import softmax
from mien.common.arrays import Floats, Ints, Pixels, unit_length
from mien.common.files import replacing
from mien_export.datasets.faces import Faces
from mien_export.networks.network import Network
from mien_export.packing.embeddings import fit_projection
from mien_export.packing.prune import cut_channels
from mien_export.recipes.distillation import DistillationRecipe
from mien_export.recipes.network import Phase
from mien_export.training.networks.objectives import Outputs
from mien_export.training.networks.pool import Pool, make_pool
from mien_export.training.networks.precision import low_precision, on_computing_device

log = logging.getLogger(__name__)
TAUGHT_DIMENSIONS = 64
FACES_IN_A_BLOCK = 4096
FACES_TO_FIT_THE_MAP = 4096


@dataclass(frozen=True, eq=False)
class TeacherTargets:
    """`scores` is (examples, labels), and `features` is (examples, TAUGHT_DIMENSIONS)."""

    pool: Pool
    scores: Floats
    features: Floats

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            np.savez(file, scores=self.scores, features=self.features, **vars(self.pool))

    @classmethod
    def load(cls, path: Path) -> "TeacherTargets":
        arrays = dict(np.load(path))
        scores = arrays.pop("scores")
        features = arrays.pop("features")
        return cls(Pool(**arrays), scores, features)


def _ask(teachers: Sequence[Network], crops: Pixels) -> tuple[Floats, Floats]:
    """Their mean scores and their fused embeddings, each the same for a face and its mirror."""
    scores = []
    embeddings = []
    for teacher in teachers:
        with low_precision(teacher.device):
            sides = [teacher.embed_crops(side) for side in (crops, crops[:, :, ::-1])]
        scores += [softmax(teacher.logits(side)) for side in sides]
        embeddings.append(unit_length(sides[0] + sides[1]))
    return np.mean(scores, axis=0, dtype=np.float32), np.hstack(embeddings)


def ask_teachers(
    teachers: Sequence[Network],
    labelled: Faces,
    unlabelled: Pixels,
    recipe: DistillationRecipe,
    seed: int,
) -> TeacherTargets:
    """Make the pool, and answer all of it. The scores have the faces' own labels mixed in."""
    teachers = [on_computing_device(cut_channels(teacher)) for teacher in teachers]
    faces = np.concatenate([labelled.crops, unlabelled])
    log.info("asking the teachers about %d faces", len(faces) * (1 + recipe.blends_a_face))
    real_scores, embeddings = _ask(teachers, faces)
    projection = fit_projection(embeddings, TAUGHT_DIMENSIONS, seed)
    label_shares = np.concatenate([labelled.shares, real_scores[len(labelled) :]])
    pool = make_pool(faces, label_shares, recipe.blends_a_face, recipe.class_balance, seed)

    scores = [real_scores]
    features = [projection(embeddings)]
    blends = np.arange(len(faces), len(pool))
    for start in tqdm(range(0, len(blends), FACES_IN_A_BLOCK), leave=False, disable=None):
        rows = blends[start : start + FACES_IN_A_BLOCK]
        block_scores, embeddings = _ask(teachers, pool.crops(rows))
        scores.append(block_scores)
        features.append(projection(embeddings))

    from_labels = recipe.labels_share * pool.blended(label_shares)
    from_teachers = (1 - recipe.labels_share) * np.concatenate(scores)
    return TeacherTargets(pool, from_labels + from_teachers, np.concatenate(features))


class DistillationObjective:
    """An epoch is every real face and, unless its phase says otherwise, as many blends."""

    def __init__(self, targets: TeacherTargets, student: Network, features_weight: float) -> None:
        self._targets = targets
        self._features_weight = features_weight
        self._features = np.column_stack([targets.features, np.ones(len(self), np.float32)])
        self._to_embedding = self._fit_map(student)

    def _fit_map(self, student: Network) -> Floats:
        """From the teachers' features to the student's own, so that it need not start afresh."""
        rows = np.arange(0, len(self), max(1, len(self) // FACES_TO_FIT_THE_MAP))
        embeddings = unit_length(student.embed_crops(self.crops(rows)))
        return np.linalg.lstsq(self._features[rows], embeddings, rcond=None)[0].astype(np.float32)

    def __len__(self) -> int:
        return len(self._targets.pool)

    def draw_epoch(self, phase: Phase, rng: np.random.Generator) -> Ints:
        real = len(self._targets.pool.faces)
        if not phase.blends:
            return rng.permutation(real)
        blends = rng.permutation(np.arange(real, len(self)))[:real]
        return rng.permutation(np.concatenate([np.arange(real), blends]))

    def crops(self, rows: Ints) -> Pixels:
        return self._targets.pool.crops(rows)

    def loss(self, outputs: Outputs, rows: Ints) -> Tensor:
        device = outputs.logits.device
        scores = torch.from_numpy(self._targets.scores[rows]).to(device)
        embeddings = torch.from_numpy(self._features[rows] @ self._to_embedding).to(device)
        scores_loss = nn.functional.cross_entropy(outputs.logits, scores)
        cosines = nn.functional.cosine_similarity(outputs.embeddings, embeddings)
        return scores_loss + self._features_weight * (1 - cosines.mean())

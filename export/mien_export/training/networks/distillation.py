"""Distillation: a student learns to give, for a spoilt face, its teachers' answer to the clean one.

An answer has two parts. The scores teach the expression. The features keep the student's whole
embedding still when the light or the camera changes, which the alerts and the lessons rely on.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from mien.common.arrays import Floats, Ints, Pixels, unit_length
from mien.common.files import replacing
from mien_export.datasets.faces import Faces
from mien_export.networks.network import Network
from mien_export.packing.embeddings import fit_projection
from mien_export.recipes.distillation import DistillationRecipe
from mien_export.recipes.network import Phase
from mien_export.training.networks.batches import Batches, BatchPlan
from mien_export.training.networks.objectives import Outputs
from mien_export.training.networks.pool import Pool, make_pool
from mien_export.training.networks.precision import low_precision, on_computing_device

log = logging.getLogger(__name__)
TAUGHT_DIMENSIONS = 64
FACES_IN_A_BATCH = 512
BLENDS_A_FACE_IN_AN_EPOCH = 3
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


@torch.no_grad()
def _answers(
    teachers: Sequence[Network], crops: Callable[[Ints], Pixels], rows: Ints
) -> Iterator[tuple[Floats, Floats]]:
    """Batch by batch, their mean scores and their fused embeddings. They have one view."""
    starts = range(0, len(rows), FACES_IN_A_BATCH)
    plans = [BatchPlan(rows[start : start + FACES_IN_A_BATCH]) for start in starts]
    batches = Batches(teachers[0].view, crops).stream(plans)
    for batch in tqdm(batches, total=len(plans), leave=False, disable=None):
        scores = []
        embeddings = []
        for teacher in teachers:
            with low_precision(batch.device):
                embedding = teacher.embed(batch).float()
            scores.append(teacher.classify(embedding).softmax(dim=1))
            embeddings.append(nn.functional.normalize(embedding))
        mean_scores = torch.stack(scores).mean(dim=0)
        yield mean_scores.cpu().numpy(), torch.hstack(embeddings).cpu().numpy()


def ask_teachers(
    teachers: Sequence[Network],
    labelled: Faces,
    unlabelled: Pixels,
    recipe: DistillationRecipe,
    seed: int,
) -> TeacherTargets:
    """Make the pool, and answer all of it. The scores have the faces' own labels mixed in."""
    teachers = [on_computing_device(teacher).eval() for teacher in teachers]
    faces = np.concatenate([labelled.crops, unlabelled])
    log.info("asking the teachers about %d faces", len(faces) * (1 + recipe.blends_a_face))
    real_answers = _answers(teachers, faces.__getitem__, np.arange(len(faces)))
    real_scores, embeddings = (np.concatenate(blocks) for blocks in zip(*real_answers, strict=True))
    projection = fit_projection(embeddings, TAUGHT_DIMENSIONS, seed)
    label_shares = np.concatenate([labelled.shares, real_scores[len(labelled) :]])
    pool = make_pool(faces, label_shares, recipe.blends_a_face, recipe.class_balance, seed)

    scores = [real_scores]
    features = [projection(embeddings)]
    blends = np.arange(len(faces), len(pool))
    for batch_scores, embeddings in _answers(teachers, pool.crops, blends):
        scores.append(batch_scores)
        features.append(projection(embeddings))

    from_labels = recipe.labels_share * pool.blended(label_shares)
    from_teachers = (1 - recipe.labels_share) * np.concatenate(scores)
    return TeacherTargets(pool, from_labels + from_teachers, np.concatenate(features))


class DistillationObjective:
    """An epoch is every real face and, unless its phase says otherwise, some blends for each."""

    def __init__(
        self, targets: TeacherTargets, student: Network, recipe: DistillationRecipe
    ) -> None:
        self._targets = targets
        self._temperature = recipe.temperature
        self._features_weight = recipe.features_weight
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
        blends = rng.permutation(np.arange(real, len(self)))[: BLENDS_A_FACE_IN_AN_EPOCH * real]
        return rng.permutation(np.concatenate([np.arange(real), blends]))

    def crops(self, rows: Ints) -> Pixels:
        return self._targets.pool.crops(rows)

    def loss(self, outputs: Outputs, rows: Ints) -> Tensor:
        device = outputs.logits.device
        scores = torch.from_numpy(self._targets.scores[rows]).to(device)
        embeddings = torch.from_numpy(self._features[rows] @ self._to_embedding).to(device)
        scores_loss = self._softened_cross_entropy(outputs.logits, scores)
        cosines = nn.functional.cosine_similarity(outputs.embeddings, embeddings)
        return scores_loss + self._features_weight * (1 - cosines.mean())

    def _softened_cross_entropy(self, logits: Tensor, scores: Tensor) -> Tensor:
        """Softening brings out the small scores, which is where a faint expression shows."""
        softened = nn.functional.normalize(scores ** (1 / self._temperature), p=1)
        loss = nn.functional.cross_entropy(logits / self._temperature, softened)
        return self._temperature**2 * loss

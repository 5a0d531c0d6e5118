"""The user's own faces: a second bank, which decides wherever it has a very close neighbour."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from mien.analysis.expression.classifier import softmax
from mien.common.arrays import Floats, Ints, unit_length

# Between these cosines to the nearest example, the examples' weight rises from 0 to 1.
# Other people's faces seldom come as close as the first.
NO_WEIGHT_COSINE = 0.88
FULL_WEIGHT_COSINE = 0.96
# An example that is this much further off has 1/e of the vote.
VOTE_FADE = 0.015
# Each feature is stretched by this power of its rank, up to this rank.
_STRETCH_POWER = 1 / 3
_LAST_STRETCHED_RANK = 48


def comparable(features: Floats) -> Floats:
    """(..., dimensions) as unit vectors in which the finer features count for more.

    Features are principal components. The first few tell the expression as the bundle reads it,
    which many people share. The later ones tell this face from theirs.
    """
    return unit_length(features.astype(np.float32) * _stretches(features.shape[-1]))


@cache
def _stretches(dimensions: int) -> Floats:
    ranks = np.arange(1, dimensions + 1, dtype=np.float32)
    return np.asarray(np.minimum(ranks, _LAST_STRETCHED_RANK) ** _STRETCH_POWER, np.float32)


@dataclass(frozen=True, eq=False)
class Examples:
    """`features` is (faces, dimensions); `labels` gives each face's place among the bundle's.

    A face whose features are longer than 1 reaches that much further.
    """

    features: Floats
    labels: Ints

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.features.tobytes() + self.labels.tobytes()).hexdigest()

    def scores(self, logits: Floats, features: Floats) -> Floats:
        """The bundle's `logits` for these `features`, as scores that heed the examples."""
        cosines = self._rows @ comparable(features)
        nearest = float(cosines.max())
        if nearest <= NO_WEIGHT_COSINE:
            return softmax(logits)
        weight = min((nearest - NO_WEIGHT_COSINE) / (FULL_WEIGHT_COSINE - NO_WEIGHT_COSINE), 1.0)
        votes = np.exp((cosines - nearest) / VOTE_FADE)
        by_label = np.bincount(self.labels, votes, minlength=len(logits))
        return np.asarray((1 - weight) * softmax(logits) + weight * by_label / by_label.sum())

    @cached_property
    def _rows(self) -> Floats:
        lengths = np.linalg.norm(self.features, axis=1, keepdims=True)
        return np.asarray(lengths * comparable(self.features), np.float32)

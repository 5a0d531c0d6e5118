"""The user's own faces: a second bank, which decides wherever it has a very close neighbour."""

import hashlib
from dataclasses import dataclass

import numpy as np

from mien.analysis.expression.classifier import softmax
from mien.common.arrays import Floats, Ints, unit_length

# Between these cosines to the nearest example, the examples' weight rises from 0 to 1.
# Other people's faces seldom come as close as the first.
NO_WEIGHT_COSINE = 0.92
FULL_WEIGHT_COSINE = 0.99
# An example that is this much further off has 1/e of the vote.
VOTE_FADE = 0.015


@dataclass(frozen=True, eq=False)
class Examples:
    """`features` is (faces, dimensions); `labels` gives each face's place among the bundle's."""

    features: Floats
    labels: Ints

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.features.tobytes() + self.labels.tobytes()).hexdigest()

    def scores(self, logits: Floats, features: Floats) -> Floats:
        """The bundle's `logits` for these `features`, as scores that heed the examples."""
        cosines = self.features @ unit_length(features).astype(np.float32)
        nearest = float(cosines.max())
        if nearest <= NO_WEIGHT_COSINE:
            return softmax(logits)
        weight = min((nearest - NO_WEIGHT_COSINE) / (FULL_WEIGHT_COSINE - NO_WEIGHT_COSINE), 1.0)
        votes = np.exp((cosines - nearest) / VOTE_FADE)
        by_label = np.bincount(self.labels, votes, minlength=len(logits))
        return np.asarray((1 - weight) * softmax(logits) + weight * by_label / by_label.sum())

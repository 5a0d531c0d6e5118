"""The user's own faces: a second bank, which decides wherever it has a very close neighbour."""

import hashlib
from dataclasses import dataclass

import numpy as np

from mien.analysis.expression.classifier import softmax
from mien.common.arrays import Floats, Ints, unit_length

# Between these cosines to the nearest example, the say passes from the bundle to the examples.
# Other people's faces seldom come as close as the first.
NO_SAY_COSINE = 0.92
FULL_SAY_COSINE = 0.99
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
        if nearest <= NO_SAY_COSINE:
            return softmax(logits)
        say = min((nearest - NO_SAY_COSINE) / (FULL_SAY_COSINE - NO_SAY_COSINE), 1.0)
        weights = np.exp((cosines - nearest) / VOTE_FADE)
        votes = np.bincount(self.labels, weights, minlength=len(logits))
        return np.asarray((1 - say) * softmax(logits) + say * votes / votes.sum())

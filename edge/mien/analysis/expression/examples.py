"""The user's own faces: a second bank, which decides wherever it has a very close neighbour."""

import hashlib
from dataclasses import dataclass

import numpy as np

from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.features import unit_length
from mien.common.arrays import Floats, Ints

# Between these cosines to the nearest example, the say passes from the bundle to the examples.
# Other people's faces seldom come as close as the first.
NO_SAY_COSINE, FULL_SAY_COSINE = 0.92, 0.99
# An example that is this much further off has 1/e of the vote.
VOTE_FADE = 0.015


@dataclass(frozen=True, eq=False)
class Examples:
    features: Floats
    labels: Ints

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.features.tobytes() + self.labels.tobytes()).hexdigest()

    def scores(self, logits: Floats, features: Floats) -> Floats:
        """The bundle's `logits` for these `features`, as scores that heed the examples."""
        cosines = self.features @ unit_length(features).astype(np.float32)
        nearest = float(cosines.max())
        say = min((nearest - NO_SAY_COSINE) / (FULL_SAY_COSINE - NO_SAY_COSINE), 1.0)
        if say <= 0:
            return softmax(logits)
        votes = np.bincount(self.labels, np.exp((cosines - nearest) / VOTE_FADE), len(logits))
        return np.asarray((1 - say) * softmax(logits) + say * votes / votes.sum())

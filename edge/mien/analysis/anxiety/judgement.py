"""One window's score: what the cascade has learnt of face and head, and a rule for gesture."""

import math

import numpy as np

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.grid import GESTURE
from mien.analysis.anxiety.reason import explain
from mien.analysis.anxiety.windows import window_features
from mien.common.arrays import Floats

# Set by rule, since no data labels gestures. Together they multiply the odds by 3 at most, so they
# hasten an alert that the face is raising, and cannot raise one on a calm face.
GESTURE_LOGITS = {"hand at the face": 0.6, "hands or body restless": 0.5}
# Eyelids and brows alone leave a resting face near the threshold, where a gesture would tip it.
COVERED_CAUTION = 1.2


def is_covered(samples: Floats) -> bool:
    return bool(samples[:, GESTURE.start].any())


class Judgement:
    def __init__(
        self, cascade: Cascade, samples: Floats, baseline: Floats, covered: bool = False
    ) -> None:
        self._cascade, self._covered = cascade, covered
        self._window = cascade.standardize(window_features(samples, baseline))
        # Beyond the person's own habit, such as a chin that always rests on a hand.
        more = np.maximum(samples[:, GESTURE].mean(axis=0) - baseline[GESTURE], 0).tolist()
        self._gestures = {n: w * m for (n, w), m in zip(GESTURE_LOGITS.items(), more, strict=True)}
        logit = cascade.logit(self._window, covered)
        if covered:  # a hand bends the mesh, so the face must look tense for anybody as well
            typical = cascade.standardize(window_features(samples, cascade.typical_baseline))
            logit = min(logit, cascade.logit(typical, covered)) - COVERED_CAUTION
        logit += sum(self._gestures.values())
        self.score = (1 + math.tanh(logit / 2)) / 2

    def reason(self) -> str:
        return explain(self._cascade, self._window, self._covered, self._gestures)

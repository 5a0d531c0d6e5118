"""One window's score: what the cascade has learnt of face and head, and a rule for gesture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.features import Reference, window_features
from mien.analysis.anxiety.grid import GESTURE
from mien.analysis.anxiety.reason import signs_in
from mien.analysis.anxiety.windows import Window
from mien.analysis.records.observation import HIDDEN_STATES
from mien.common.arrays import sigmoid

# In the order of Gesture's fields, and set by rule, since no data labels gestures. Together they
# multiply the odds by 3 at most, so they hasten an alert, and cannot raise one on a calm face.
GESTURE_LOGITS = {"hand at the face": 0.6, "hands or body restless": 0.5}


@dataclass(frozen=True, eq=False)
class WindowScore:
    """`score` is from 0 to 1. `personal` is how far it rests on the person's own baseline.

    `signs` puts into words what raised it. That is slow, so it is done only when called.
    """

    score: float
    personal: float
    signs: Callable[[], dict[str, float]]


def score_window(cascade: Cascade, window: Window, reference: Reference) -> WindowScore:
    if window.obstruction in HIDDEN_STATES:  # a baseline is of the whole face
        reference = Reference(cascade.typical_baseline, personal=0.0)
    features = cascade.standardize(window_features(window, reference))
    gesture_logits = _gesture_logits(window, reference)

    logit = cascade.logit(features, window.obstruction)
    logit += float(cascade.stranger_bias) * (1 - reference.personal)
    logit += sum(gesture_logits.values())
    signs = partial(signs_in, cascade, features, window.obstruction, gesture_logits)
    return WindowScore(sigmoid(logit), reference.personal, signs)


def _gesture_logits(window: Window, reference: Reference) -> dict[str, float]:
    """A gesture counts as far as it goes beyond the person's own habit."""
    excesses = np.maximum(window.mean[GESTURE] - reference.sample[GESTURE], 0).tolist()
    return {
        name: logit * excess
        for (name, logit), excess in zip(GESTURE_LOGITS.items(), excesses, strict=True)
    }

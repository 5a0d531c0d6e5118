"""Correcting a window's score by the alerts that the user has called wrong, or right.

The learning is local: a marked window speaks only for windows that look very like it. And it
takes off no more than the cascade gave it too much, so a like face that scores higher still alerts.
A window that was marked right shields those that are nearest to it. It raises no score, since
that brought new false alerts, and no true one.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from mien.analysis.anxiety.grid import FEATURES, STATES
from mien.analysis.anxiety.stretch import RaisedWindow
from mien.analysis.anxiety.windows import Window
from mien.analysis.records.observation import LIP_STATES, STATE_NAMES
from mien.common.arrays import Floats, logit_of, sigmoid

Verdict = Literal["wrong", "right"]
# What a window that is marked wrong should have scored: just enough to be calm.
CALM_LOGIT = -1.0
# Against the features, which are of length 1. The lips count less, since they move with each word.
STATE_WEIGHTS = np.array([0.5 if name in LIP_STATES else 1.5 for name in STATE_NAMES])
# A marked window reaches this share of the way to its baseline, whatever the features' scale.
REACH_SHARE = 0.48
# A longer shift comes from a mask or from a stranger's looks, and not from the expression.
LONGEST_SHIFT = 1.7
_SHORTEST_SHIFT = 1e-3
_MOST_LOGIT = 9.0


class Correction(NamedTuple):
    """Without `has_features`, as when other networks made them, only the states are compared."""

    verdict: Verdict
    windows: Sequence[RaisedWindow]
    has_features: bool = True


class Corrector:
    """Of at least one correction."""

    def __init__(self, corrections: Sequence[Correction]) -> None:
        rows = [(each, window) for each in corrections for window in each.windows]
        self._states = STATE_WEIGHTS * [window.states for _, window in rows]
        self._has_features = np.array([each.has_features for each, _ in rows])
        features = [window.features for each, window in rows if each.has_features]
        self._features = np.array(features, np.float32)
        self._reaches = np.array([_reach(each, window) for each, window in rows])
        self._is_wrong = np.array([each.verdict == "wrong" for each, _ in rows])
        self._excesses = self._is_wrong * [_excess(window.score) for _, window in rows]

    def corrected(self, score: float, window: Window) -> float:
        if not _excess(score):
            return score
        square_reaches_away = self._square_distances(window) / self._reaches**2
        if not self._is_wrong[square_reaches_away.argmin()]:
            return score
        # Nearly 1 within the reach, and nearly 0 beyond it.
        likenesses = np.exp(-(square_reaches_away**2))
        lowered = _excess(score) - float((likenesses * self._excesses).max())
        return sigmoid(CALM_LOGIT + max(lowered, 0.0))

    def _square_distances(self, window: Window) -> Floats:
        distances = _square_distances(self._states, STATE_WEIGHTS * window.mean[STATES])
        if len(self._features):
            of_features = _square_distances(self._features, window.mean[FEATURES])
            distances[self._has_features] += of_features
        return distances


def _square_distances(rows: Floats, point: Floats) -> Floats:
    differences = rows - point.astype(rows.dtype)
    return np.asarray(np.einsum("ij,ij->i", differences, differences))


def _reach(correction: Correction, window: RaisedWindow) -> float:
    feature_shift = window.feature_shift if correction.has_features else 0.0
    shift = math.hypot(*(STATE_WEIGHTS * window.state_shifts), feature_shift)
    return REACH_SHARE * min(max(shift, _SHORTEST_SHIFT), LONGEST_SHIFT)


def _excess(score: float) -> float:
    """How far its logit lies above a calm one."""
    return max(logit_of(score, _MOST_LOGIT) - CALM_LOGIT, 0.0)

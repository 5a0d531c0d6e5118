"""Expression in front of a camera, where faces talk, and show far less than those on the web."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats
from mien.common.shapes import check_shapes

AVERAGE_S = 0.5
MOVEMENT_S = 1.0
# The weight of a track's first frame, and the least weight of any frame, as time.
FIRST_FRAME_S = 0.25
SHORTEST_FRAME_S = 1e-3
# The deviation of lip_open in plain speech.
TALKING = 0.1
STATES_WEIGHT = 0.5
_BIAS = np.ones(1)
_LIP_OPEN = STATE_NAMES.index("lip_open")


class _FadingAverage:
    """An average in which old values fade with time, not with frames."""

    def __init__(self, fade_s: float) -> None:
        self._fade_s = fade_s
        self._sum: Floats | float = 0.0
        self._weight = 0.0

    def add(self, values: Floats, elapsed_s: float) -> Floats:
        """Takes in `values`, and gives the new average."""
        kept = math.exp(-elapsed_s / self._fade_s)
        total = kept * self._sum + (1 - kept) * values
        self._sum = total
        self._weight = kept * self._weight + 1 - kept
        return total / self._weight


def correction_inputs(features: Floats, states: Floats, movement: Floats) -> Floats:
    """Speech changes what a mouth's shape means, so a talking face gets weights of its own."""
    talking = min(float(movement[_LIP_OPEN]) / TALKING, 1.0)
    while_talking = talking * np.concatenate([features, STATES_WEIGHT * states, _BIAS])
    return np.concatenate([features, movement, while_talking, _BIAS])


class Averaged(NamedTuple):
    """A face's recent logits and features, and the `inputs` of their correction."""

    logits: Floats
    features: Floats
    inputs: Floats


class RecentFace:
    """One track's last second or so."""

    def __init__(self) -> None:
        self._average = _FadingAverage(AVERAGE_S)
        self._state_moments = _FadingAverage(MOVEMENT_S)
        self._last_t: float | None = None

    def add(self, logits: Floats, features: Floats, states: Floats, t: float) -> Averaged:
        elapsed_s = self._advance_to(t)
        averaged = self._average.add(np.concatenate([logits, features, states]), elapsed_s)
        mean_logits = averaged[: len(logits)]
        mean_features = averaged[len(logits) : -len(states)]
        mean_states = averaged[-len(states) :]
        movement = self._movement(states, elapsed_s)
        inputs = correction_inputs(mean_features, mean_states, movement)
        return Averaged(mean_logits, mean_features, inputs)

    def _advance_to(self, t: float) -> float:
        """The time that a frame at `t` stands for."""
        last_t = self._last_t
        self._last_t = t
        if last_t is None:
            return FIRST_FRAME_S
        return max(t - last_t, SHORTEST_FRAME_S)

    def _movement(self, states: Floats, elapsed_s: float) -> Floats:
        """Each state's standard deviation of late."""
        moments = np.array([states, states * states])
        mean, mean_square = self._state_moments.add(moments, elapsed_s)
        return np.asarray(np.sqrt(np.maximum(mean_square - mean * mean, 0)))


@dataclass(frozen=True, eq=False)
class CameraCorrection:
    """Keeps `share` of the classifier's logits, and adds a linear model's."""

    share: Floats
    weights: Floats

    def __post_init__(self) -> None:
        check_shapes(share=(self.share, "f", ""), weights=(self.weights, "f", "inputs labels"))

    def __call__(self, logits: Floats, inputs: Floats) -> Floats:
        return self.share * logits + inputs @ self.weights

"""Expression in front of a camera, where faces talk, and show far less than those on the web."""

import math
from dataclasses import dataclass

import numpy as np

from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats
from mien.common.shapes import check_shapes

AVERAGE_S, MOVEMENT_S = 0.5, 1.0
# The weight of a track's first frame, as time.
FIRST_FRAME_S = 0.25
# The deviation of lip_open in plain speech.
TALKING = 0.1
STATES_WEIGHT = 0.5
_ONE = np.ones(1)
_LIP_OPEN = STATE_NAMES.index("lip_open")


class _Average:
    """Fades with time, not with frames."""

    def __init__(self, fade_s: float) -> None:
        self._fade_s, self._weight = fade_s, 0.0
        self._sum: Floats | float = 0.0

    def add(self, values: Floats, elapsed_s: float) -> Floats:
        kept = math.exp(-elapsed_s / self._fade_s)
        self._sum = total = kept * self._sum + (1 - kept) * values
        self._weight = kept * self._weight + 1 - kept
        return total / self._weight


def correction_inputs(features: Floats, states: Floats, movement: Floats) -> Floats:
    """Speech changes what a mouth's shape means, so a talking face gets weights of its own."""
    talking = min(float(movement[_LIP_OPEN]) / TALKING, 1.0)
    spoken = talking * np.concatenate([features, STATES_WEIGHT * states, _ONE])
    return np.concatenate([features, movement, spoken, _ONE])


class RecentFace:
    """One track's last second or so."""

    def __init__(self) -> None:
        self._looks, self._moments = _Average(AVERAGE_S), _Average(MOVEMENT_S)
        self._last_s: float | None = None

    def add(
        self, logits: Floats, features: Floats, states: Floats, t: float
    ) -> tuple[Floats, Floats]:
        """The averaged logits, and the inputs of their correction."""
        elapsed_s = FIRST_FRAME_S if self._last_s is None else max(t - self._last_s, 1e-3)
        self._last_s = t
        looks = self._looks.add(np.concatenate([logits, features, states]), elapsed_s)
        mean, mean_square = self._moments.add(np.array([states, states * states]), elapsed_s)
        movement = np.sqrt(np.maximum(mean_square - mean * mean, 0))
        labels, lengths = len(logits), len(states)
        inputs = correction_inputs(looks[labels:-lengths], looks[-lengths:], movement)
        return looks[:labels], inputs


@dataclass(frozen=True, eq=False)
class CameraCorrection:
    """Keeps `share` of the classifier's logits, and adds a linear model's."""

    share: Floats
    weights: Floats

    def __post_init__(self) -> None:
        check_shapes(share=(self.share, "f", ""), weights=(self.weights, "f", "inputs labels"))

    def __call__(self, logits: Floats, inputs: Floats) -> Floats:
        return self.share * logits + inputs @ self.weights

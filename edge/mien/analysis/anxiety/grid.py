"""Putting observations on a fixed 4 Hz grid, so that the frame rate changes nothing after it."""

import math

import numpy as np

from mien.analysis.records.observation import (
    GRID_S,
    MAX_GAP_S,
    ROUNDING_S,
    STATE_NAMES,
    Observation,
)
from mien.common.arrays import Floats

# A sample is one Observation in one row.
STATES = slice(0, len(STATE_NAMES))
HEAD = slice(STATES.stop, STATES.stop + 6)
GESTURE = slice(HEAD.stop, HEAD.stop + 2)
FEATURES = slice(GESTURE.stop, None)


class Grid:
    def __init__(self) -> None:
        self._last: tuple[float, Floats] | None = None

    def continues_at(self, t: float) -> bool:
        return self._last is not None and t - self._last[0] <= MAX_GAP_S

    def add(self, observation: Observation, t: float) -> list[tuple[float, Floats]]:
        """The (time, sample) of each grid point since the last observation, interpolated."""
        gesture = [observation.gesture.hand_at_face, observation.gesture.restless or 0]
        now = np.concatenate([observation.states, observation.head, gesture, observation.features])
        bridged = self._last if self.continues_at(t) else None
        then_s, then = bridged or (t - 2 * ROUNDING_S, now)
        self._last = t, now
        first, last = (math.floor((at_s + ROUNDING_S) / GRID_S) for at_s in (then_s, t))
        return [
            (at_s, then + (now - then) * min((at_s - then_s) / (t - then_s), 1.0))
            for at_s in (point * GRID_S for point in range(first + 1, last + 1))
        ]

"""Putting observations on a fixed 4 Hz grid, so that the frame rate changes nothing after it."""

from typing import NamedTuple

import numpy as np

from mien.analysis.records.head import Head
from mien.analysis.records.observation import (
    GRID_S,
    MAX_GAP_S,
    ROUNDING_S,
    STATE_NAMES,
    Gesture,
    Observation,
    tick_number,
)
from mien.common.arrays import Floats

# A sample is one Observation in one row. These are its parts.
STATES = slice(0, len(STATE_NAMES))
HEAD = slice(STATES.stop, STATES.stop + len(Head._fields))
GESTURE = slice(HEAD.stop, HEAD.stop + len(Gesture._fields))
FEATURES = slice(GESTURE.stop, None)
YAW = HEAD.start + Head._fields.index("yaw")
PITCH = HEAD.start + Head._fields.index("pitch")


def sample_of(observation: Observation) -> Floats:
    gesture = [observation.gesture.hand_at_face, observation.gesture.restless or 0]
    return np.concatenate([observation.states, observation.head, gesture, observation.features])


class TimedSample(NamedTuple):
    t: float
    sample: Floats


class Grid:
    def __init__(self) -> None:
        self._last: TimedSample | None = None

    def continues_at(self, t: float) -> bool:
        return self._last is not None and t - self._last.t <= MAX_GAP_S

    def add(self, observation: Observation, t: float) -> list[TimedSample]:
        """The grid points since the last observation, interpolated between the two."""
        now = TimedSample(t, sample_of(observation))
        before = self._last
        if before is None or not self.continues_at(t):
            before = TimedSample(t - 2 * ROUNDING_S, now.sample)
        self._last = now

        points = []
        for tick in range(int(tick_number(before.t)) + 1, int(tick_number(t)) + 1):
            point_s = tick * GRID_S
            progress = min((point_s - before.t) / (t - before.t), 1.0)
            sample = before.sample + progress * (now.sample - before.sample)
            points.append(TimedSample(point_s, sample))
        return points

"""A window is the last two seconds of a face. One ends at every point of the grid."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien.analysis.anxiety.grid import Grid
from mien.analysis.records.observation import HIDDEN_STATES, Observation, Obstruction
from mien.common.arrays import Floats

WINDOW_SAMPLES = 8
_WORST_FIRST: tuple[Obstruction, ...] = (*HIDDEN_STATES, "hand_at_face")


@dataclass(frozen=True, eq=False)
class Window:
    """`samples` is (WINDOW_SAMPLES, width), up to `t`. `obstruction` is the worst among them."""

    t: float
    samples: Floats
    obstruction: Obstruction | None = None

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.samples.mean(axis=0))


class SlidingWindow:
    """Makes one track's windows. None of them spans a gap."""

    def __init__(self) -> None:
        self._grid = Grid()
        self._samples: deque[Floats] = deque(maxlen=WINDOW_SAMPLES)
        self._obstructions: deque[Obstruction | None] = deque(maxlen=WINDOW_SAMPLES)

    @property
    def is_full(self) -> bool:
        return len(self._samples) == WINDOW_SAMPLES

    def continues_at(self, t: float) -> bool:
        return self._grid.continues_at(t)

    def add(self, observation: Observation, t: float) -> list[Window]:
        """The windows that this observation completes: one, at four frames a second."""
        if not self._grid.continues_at(t):
            self._samples.clear()
            self._obstructions.clear()
        windows = []
        for point in self._grid.add(observation, t):
            self._samples.append(point.sample)
            self._obstructions.append(observation.obstruction)
            if self.is_full:
                windows.append(Window(point.t, np.array(self._samples), self._worst_obstruction()))
        return windows

    def _worst_obstruction(self) -> Obstruction | None:
        return next((kind for kind in _WORST_FIRST if kind in self._obstructions), None)

"""The stretch of a face that raised an alert, in the few numbers that a correction needs."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from mien.analysis.anxiety.features import Reference
from mien.analysis.anxiety.grid import FEATURES, STATES
from mien.analysis.anxiety.policy import CLEAR_HOLD_S
from mien.analysis.anxiety.windows import Window
from mien.analysis.records.events import Event
from mien.analysis.records.observation import GRID_S
from mien.common.arrays import Floats

# The evidence for an alert builds up during about this long before it starts.
LEAD_IN_S = 10.0
# Whoever calls an open alert wrong speaks for the next seconds too, but not for minutes.
LONGEST_PROLONGED_S = 15.0
MAX_WINDOWS = 64
# A window adds nothing if it lies within this share of its own shift from one that is kept.
SAME_WINDOW_SHARE = 0.15


class RaisedWindow(NamedTuple):
    """Its means, their shifts from the baseline, and its `score` before any correction.

    Of the features' shift, only the length is kept.
    """

    states: Floats
    features: Floats
    state_shifts: Floats
    feature_shift: float
    score: float

    @classmethod
    def of(cls, window: Window, reference: Reference, score: float) -> "RaisedWindow":
        shift = window.mean - reference.sample
        feature_shift = float(np.linalg.norm(shift[FEATURES]))
        return cls(window.mean[STATES], window.mean[FEATURES], shift[STATES], feature_shift, score)

    def repeats(self, other: "RaisedWindow") -> bool:
        state_shift = math.hypot(*self.state_shifts)
        return (
            math.dist(self.states, other.states) < SAME_WINDOW_SHARE * state_shift
            and math.dist(self.features, other.features) < SAME_WINDOW_SHARE * self.feature_shift
        )


class Stretch:
    """It grows while its alert is open, by the windows that show something new."""

    def __init__(self) -> None:
        self.windows: list[RaisedWindow] = []

    def add(self, window: RaisedWindow) -> None:
        has_room = len(self.windows) < MAX_WINDOWS
        if has_room and not any(window.repeats(kept) for kept in reversed(self.windows)):
            self.windows.append(window)


class StretchRecorder:
    """Of one track. `latest` is the stretch of its latest alert, which has the `alert_id`."""

    def __init__(self) -> None:
        self.latest = Stretch()
        self.alert_id: str | None = None
        self._waiting: deque[tuple[float, RaisedWindow]] = deque(maxlen=round(LEAD_IN_S / GRID_S))
        self._prolonged_until_s = -math.inf
        self._raised_at_s = -math.inf

    def add(self, window: RaisedWindow, t: float) -> None:
        if self.is_prolonged_at(t):
            self.latest.add(window)
        else:
            self._prolonged_until_s = -math.inf
            self._waiting.append((t, window))
        self._raised_at_s = t

    def follow(self, alert: Event | None) -> None:
        """Give what has been added to the `alert` that is open now."""
        if alert is None:
            return
        if alert.id != self.alert_id:
            self.alert_id = alert.id
            self.latest = Stretch()
        while self._waiting:
            t, window = self._waiting.popleft()
            if t >= alert.t - LEAD_IN_S:
                self.latest.add(window)

    def prolong(self, t: float) -> None:
        """Let the `latest` go on growing after its alert was cut short, until the face is calm."""
        self._prolonged_until_s = t + LONGEST_PROLONGED_S

    def is_prolonged_at(self, t: float) -> bool:
        return t < min(self._prolonged_until_s, self._raised_at_s + CLEAR_HOLD_S)

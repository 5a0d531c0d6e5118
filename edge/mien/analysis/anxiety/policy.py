"""When scores become an alert, and when it ends."""

import math
import uuid
from dataclasses import replace
from typing import Literal

from mien.analysis.records.events import Cause, Event
from mien.analysis.records.observation import GRID_S

SMOOTHING_S = 2.0
Sensitivity = Literal["low", "normal", "high"]
RAISE_LEVELS: dict[Sensitivity, float] = {"low": 0.85, "normal": 0.73, "high": 0.58}
RAISE_HOLD_S = 2.0
CLEAR_LEVEL, CLEAR_HOLD_S = 0.35, 3.0
# Outlasts a face covered for ten seconds, and the window that must fill again afterwards.
UNREADABLE_S = 15.0
TIMEOUT_S = 600.0
_SMOOTHING_SHARE = 1 - math.exp(-GRID_S / SMOOTHING_S)


class AlertPolicy:
    """Hysteresis on a smoothed score: two levels, each of which must hold for a while."""

    def __init__(self, track: int, sensitivity: Sensitivity = "normal") -> None:
        self._track, self._raise_level = track, RAISE_LEVELS[sensitivity]
        self.level = 0.0
        self.open: Event | None = None
        self._scored_at_s = 0.0
        self._contrary_since_s: float | None = None

    def step(self, score: float, reason: str, t: float) -> list[Event]:
        """Take one grid point's score."""
        unwatched_s = t - self._scored_at_s - GRID_S
        if unwatched_s > GRID_S / 2:
            self._contrary_since_s = None  # a hold counts only time that was watched
            if not self.open:
                self.level *= math.exp(-unwatched_s / SMOOTHING_S)
        self._scored_at_s = t
        self.level += _SMOOTHING_SHARE * (score - self.level)
        if self.open:
            self.open = replace(self.open, score=max(self.open.score, self.level))
        contrary = self.level < CLEAR_LEVEL if self.open else self.level >= self._raise_level
        if not contrary:
            self._contrary_since_s = None
            return []
        if self._contrary_since_s is None:
            self._contrary_since_s = t
        if t - self._contrary_since_s < (CLEAR_HOLD_S if self.open else RAISE_HOLD_S):
            return []
        if self.open:
            return self.end("calmed", t)
        self._contrary_since_s = None
        self.open = Event(uuid.uuid4().hex, "start", self._track, self.level, reason, t)
        return [self.open]

    def expire(self, t: float, in_view: bool = True) -> list[Event]:
        """End an alert that has gone too long without a score, or has gone on too long."""
        if self.open and t - self._scored_at_s >= UNREADABLE_S:
            return self.end("unreadable" if in_view else "left", t)
        if self.open and t - self.open.t >= TIMEOUT_S:
            return self.end("timeout", t)
        return []

    def end(self, cause: Cause, t: float) -> list[Event]:
        start, self.open, self._contrary_since_s = self.open, None, None
        if start is None:
            return []
        if cause != "calmed":
            self.level = 0.0
        t = max(t, start.t)
        return [replace(start, event="end", t=t, duration_s=t - start.t, cause=cause)]

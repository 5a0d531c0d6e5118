"""When scores become an alert, and when it ends. This is where an alert is decided."""

import math
import uuid
from dataclasses import replace

from mien.analysis.records.events import Cause, Event, reason_of
from mien.analysis.records.observation import GRID_S, MAX_GAP_S
from mien.common.control import Sensitivity

RAISE_LEVELS: dict[Sensitivity, float] = {"low": 0.85, "normal": 0.73, "high": 0.58}
RAISE_HOLD_S = 2.0
CLEAR_LEVEL = 0.35
CLEAR_HOLD_S = 3.0
SMOOTHING_S = 2.0
# Outlasts a face covered for ten seconds, and the window that must fill again afterwards.
UNREADABLE_S = 15.0
TIMEOUT_S = 600.0
_NEW_SCORE_SHARE = 1 - math.exp(-GRID_S / SMOOTHING_S)


class _SmoothedScore:
    """Two exponential moving averages of the score.

    `evidence` starts from 0, and fades back while there are no scores. An alert waits for it.
    `level` is corrected for that bias toward 0. It is what users see, so that a frightened
    newcomer is never shown as calm.
    """

    def __init__(self) -> None:
        self.evidence = 0.0
        self._weight = 0.0

    @property
    def level(self) -> float:
        return self.evidence / self._weight if self._weight else 0.0

    def add(self, score: float) -> None:
        self.evidence += _NEW_SCORE_SHARE * (score - self.evidence)
        self._weight += _NEW_SCORE_SHARE * (1 - self._weight)

    def fade(self, elapsed_s: float) -> None:
        kept = math.exp(-elapsed_s / SMOOTHING_S)
        self.evidence *= kept
        self._weight *= kept


class AlertPolicy:
    """Hysteresis on a smoothed score: two levels, each of which must hold for a while."""

    def __init__(self, track: int, sensitivity: Sensitivity = "normal") -> None:
        self._track = track
        self.sensitivity = sensitivity
        self._smoothed = _SmoothedScore()
        self._scored_at_s = 0.0
        self._held_since_s: float | None = None
        self._waits_for_calm = False
        self.open: Event | None = None

    @property
    def level(self) -> float:
        return self._smoothed.level

    @property
    def is_raised(self) -> bool:
        return self.open is not None or self.level >= CLEAR_LEVEL

    def step(
        self,
        score: float,
        signs: dict[str, float],
        t: float,
        *,
        may_lower: bool = True,
        may_start: bool = True,
    ) -> list[Event]:
        """Take one window's score. Without `may_lower`, it can only add to the evidence."""
        self._pass_unwatched_time(t)
        self._smoothed.add(score if may_lower else max(score, self._smoothed.evidence))
        if self.level < CLEAR_LEVEL:
            self._waits_for_calm = False

        if self.open:
            self.open = replace(self.open, score=max(self.open.score, self.level))
            is_over = self._has_held(self.level < CLEAR_LEVEL, CLEAR_HOLD_S, t)
            return self.end("calmed", t) if is_over else []
        is_high = self._smoothed.evidence >= RAISE_LEVELS[self.sensitivity]
        is_due = is_high and may_start and not self._waits_for_calm
        return self._start(signs, t) if self._has_held(is_due, RAISE_HOLD_S, t) else []

    def move_to(self, track: int) -> None:
        self._track = track
        if self.open:
            self.open = replace(self.open, track=track)

    def expire(self, t: float, *, in_view: bool = True) -> list[Event]:
        """End an alert that has gone too long without a score, or has gone on too long."""
        if self.open and t - self._scored_at_s >= UNREADABLE_S:
            return self.end("unreadable" if in_view else "left", t)
        if self.open and t - self.open.t >= TIMEOUT_S:
            return self.cut_short("timeout", t)
        return []

    def cut_short(self, cause: Cause, t: float) -> list[Event]:
        """End the alert of a face that is still raised. It must be calm before it alerts again."""
        self._waits_for_calm = True
        return self.end(cause, t)

    def end(self, cause: Cause, t: float) -> list[Event]:
        """An alert whose face was lost earlier lasted only until then."""
        start = self.open
        self.open = None
        self._held_since_s = None
        if start is None:
            return []
        was_lost = t - self._scored_at_s > MAX_GAP_S
        end_s = self._scored_at_s if was_lost else max(t, start.t)
        return [replace(start, event="end", t=end_s, duration_s=end_s - start.t, cause=cause)]

    def _start(self, signs: dict[str, float], t: float) -> list[Event]:
        self._held_since_s = None
        id = uuid.uuid4().hex
        self.open = Event(id, "start", self._track, self.level, reason_of(signs), t, signs=signs)
        return [self.open]

    def _pass_unwatched_time(self, t: float) -> None:
        unwatched_s = t - self._scored_at_s - GRID_S
        self._scored_at_s = t
        if unwatched_s > GRID_S / 2:
            self._held_since_s = None  # a hold counts only time that was watched
            if not self.open:
                self._smoothed.fade(unwatched_s)

    def _has_held(self, holds_now: bool, hold_s: float, t: float) -> bool:
        if not holds_now:
            self._held_since_s = None
            return False
        if self._held_since_s is None:
            self._held_since_s = t
        return t - self._held_since_s >= hold_s

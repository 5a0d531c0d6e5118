"""When scores become an alert, and when it ends. This is where an alert is decided."""

import math
import uuid
from dataclasses import replace

from mien.analysis.records.events import Cause, Event, reason_of
from mien.analysis.records.observation import GRID_S, MAX_GAP_S
from mien.common.arrays import logit_of, sigmoid
from mien.common.control import Sensitivity

RAISE_LEVELS: dict[Sensitivity, float] = {"low": 0.85, "normal": 0.73, "high": 0.58}
CLEAR_LEVEL = 0.35
CLEAR_HOLD_S = 3.0
SMOOTHING_S = 3.0
# No window counts as surer than this, either way, so that one wild window decides nothing.
MOST_LOGIT = 4.5
# Outlasts a face covered for ten seconds, and the window that must fill again afterwards.
UNREADABLE_S = 15.0
TIMEOUT_S = 600.0
_NEW_SCORE_SHARE = 1 - math.exp(-GRID_S / SMOOTHING_S)


class _SmoothedScore:
    """An exponential moving average of the scores' logits.

    Logits keep what scores near 0 and 1 lose. So strong fear that comes and goes adds up, and a
    moment's emphasis in calm talk does not.
    """

    def __init__(self) -> None:
        self._logit_sum = 0.0
        self._watched_share = 0.0

    @property
    def level(self) -> float:
        """Of the time that was watched. Users see this, so a frightened newcomer is never calm."""
        return sigmoid(self._logit_sum / self._watched_share) if self._watched_share else 0.0

    @property
    def evidence(self) -> float:
        """With all other time taken for calm. An alert waits for this."""
        return sigmoid(self._logit_sum - MOST_LOGIT * (1 - self._watched_share))

    def add(self, score: float) -> None:
        self.fade(GRID_S)
        self._logit_sum += _NEW_SCORE_SHARE * logit_of(score, MOST_LOGIT)
        self._watched_share += _NEW_SCORE_SHARE

    def fade(self, elapsed_s: float) -> None:
        kept = math.exp(-elapsed_s / SMOOTHING_S)
        self._logit_sum *= kept
        self._watched_share *= kept


class AlertPolicy:
    """Hysteresis on a smoothed score: an alert starts at a high level, and ends at a low one."""

    def __init__(self, track: int, sensitivity: Sensitivity = "normal") -> None:
        self._track = track
        self.sensitivity = sensitivity
        self._smoothed = _SmoothedScore()
        self._scored_at_s = 0.0
        self._raised_at_s = -math.inf
        self._waits_for_calm = False
        self.open: Event | None = None

    @property
    def level(self) -> float:
        return self._smoothed.level

    @property
    def is_raised(self) -> bool:
        return self.open is not None or not self._has_calmed

    @property
    def _has_calmed(self) -> bool:
        """Fear comes and goes, so a short lull is no calm."""
        return self._scored_at_s - self._raised_at_s > CLEAR_HOLD_S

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
        if self.level >= CLEAR_LEVEL:
            self._raised_at_s = t
        if self._has_calmed:
            self._waits_for_calm = False

        if self.open:
            self.open = replace(self.open, score=max(self.open.score, self.level))
            return self.end("calmed", t) if self._has_calmed else []
        is_high = self._smoothed.evidence >= RAISE_LEVELS[self.sensitivity]
        is_due = is_high and may_start and not self._waits_for_calm
        return self._start(signs, t) if is_due else []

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
        if start is None:
            return []
        was_lost = t - self._scored_at_s > MAX_GAP_S
        end_s = self._scored_at_s if was_lost else max(t, start.t)
        return [replace(start, event="end", t=end_s, duration_s=end_s - start.t, cause=cause)]

    def _start(self, signs: dict[str, float], t: float) -> list[Event]:
        id = uuid.uuid4().hex
        self.open = Event(id, "start", self._track, self.level, reason_of(signs), t, signs=signs)
        return [self.open]

    def _pass_unwatched_time(self, t: float) -> None:
        unwatched_s = t - self._scored_at_s - GRID_S
        self._scored_at_s = t
        if unwatched_s < GRID_S / 2:
            return
        if self.open:
            self._raised_at_s += unwatched_s  # only calm that was watched can end it
        else:
            self._smoothed.fade(unwatched_s)

"""When one rule starts and ends for one face."""

import math
import uuid
from collections import deque
from dataclasses import replace

from mien.analysis.anxiety.policy import UNREADABLE_S
from mien.analysis.records.observation import MAX_GAP_S, ROUNDING_S
from mien.analysis.records.rule_events import RuleCause, RuleEvent
from mien.analysis.rules.config import Rule

# Nobody holds an expression without a break, so breaks may add this share to a rule's time.
BREAKS_SHARE = 0.25
# Longer than a blink, or a frame that was misread.
SHORTEST_ENDING_S = 1.0
# Or a rule of an hour would still be on a quarter of an hour after it had stopped holding.
LONGEST_ENDING_S = 15.0


class _Timer:
    """Is full once it has run for `needed_s` of the last `within_s`."""

    def __init__(self, needed_s: float, within_s: float) -> None:
        self._needed_s = needed_s
        self._within_s = within_s
        self._runs: deque[tuple[float, float]] = deque()
        self._total_s = 0.0

    def run(self, start_s: float, end_s: float) -> None:
        self._total_s += end_s - start_s
        if self._runs and self._runs[-1][1] == start_s:
            start_s, _ = self._runs.pop()
        self._runs.append((start_s, end_s))
        self._forget_before(end_s - self._within_s)

    @property
    def is_full(self) -> bool:
        """As of the end of its last run."""
        return self._total_s >= self._needed_s - ROUNDING_S

    def _forget_before(self, earliest_s: float) -> None:
        while self._runs[0][0] < earliest_s:
            start_s, end_s = self._runs.popleft()
            self._total_s -= min(end_s, earliest_s) - start_s
            if end_s > earliest_s:
                self._runs.appendleft((earliest_s, end_s))


class Hold:
    """Only time that was measured counts, towards the start or towards the end."""

    def __init__(self, rule: Rule, track: int) -> None:
        self.track = track
        self.open: RuleEvent | None = None
        self._rule = rule
        self._timer = self._starting_timer()
        self._measured_at_s = -math.inf
        self._held = False

    def is_measured_at(self, t: float) -> bool:
        return t - self._measured_at_s <= MAX_GAP_S

    def is_idle_at(self, t: float) -> bool:
        """Whether nothing that was measured so far can still lead to an event."""
        return not self.open and t - self._measured_at_s > BREAKS_SHARE * self._rule.for_s

    def step(self, t: float, *, holds: bool) -> list[RuleEvent]:
        """A measurement stands for the time until the next one."""
        is_for_a_change = self._held != bool(self.open)
        is_timed = is_for_a_change and self.is_measured_at(t)
        if is_timed:
            self._timer.run(self._measured_at_s, t)
        is_due = is_timed and holds == self._held and self._timer.is_full
        self._measured_at_s = t
        self._held = holds
        if not is_due:
            return []
        return self.end("ended", t) if self.open else self._start(t)

    def move_to(self, track: int) -> None:
        self.track = track
        if self.open:
            self.open = replace(self.open, track=track)

    def expire(self, t: float, *, in_view: bool) -> list[RuleEvent]:
        if self.open and t - self._measured_at_s >= UNREADABLE_S:
            return self.end("unreadable" if in_view else "left", t)
        return []

    def end(self, cause: RuleCause, t: float) -> list[RuleEvent]:
        """If the face was lost earlier, the rule held only until then."""
        start = self.open
        self.open = None
        self._timer = self._starting_timer()
        if start is None:
            return []
        end_s = t if self.is_measured_at(t) else self._measured_at_s
        return [replace(start, event="end", t=end_s, duration_s=end_s - start.t, cause=cause)]

    def _start(self, t: float) -> list[RuleEvent]:
        self.open = RuleEvent(uuid.uuid4().hex, "start", self._rule.name, self.track, t)
        self._timer = self._ending_timer()
        return [self.open]

    def _starting_timer(self) -> _Timer:
        return _Timer(self._rule.for_s, within_s=(1 + BREAKS_SHARE) * self._rule.for_s)

    def _ending_timer(self) -> _Timer:
        """A rule ends once it has failed for half of the last few seconds."""
        breaks_s = BREAKS_SHARE * self._rule.for_s
        ending_s = min(max(breaks_s, SHORTEST_ENDING_S), LONGEST_ENDING_S)
        return _Timer(ending_s, within_s=2 * ending_s)

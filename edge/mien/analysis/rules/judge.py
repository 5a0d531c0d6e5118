"""Results in, the events of the user's rules out. It reads no clock."""

import math
from collections.abc import Iterator, Sequence

from mien.analysis.judging import CAMERA_LOST_S
from mien.analysis.records.results import Face, Result
from mien.analysis.records.rule_events import RuleCause, RuleEvent
from mien.analysis.rules.conditions import Condition, condition_of
from mien.analysis.rules.config import Rule
from mien.analysis.rules.hold import Hold
from mien.common.errors import MienError


class RuleJudge:
    """Each rule is followed for each person apart. `labels` are the bundle's.

    A track counts from when it is first settled, so a portrait never does.
    """

    def __init__(self, rules: Sequence[Rule], labels: tuple[str, ...]) -> None:
        self.names = [rule.name for rule in rules]
        self._rules = rules
        self._conditions: dict[str, Condition] = {}
        for number, rule in enumerate(rules, start=1):
            try:
                self._conditions[rule.name] = condition_of(rule, labels)
            except MienError as error:
                raise MienError(f"rules[{number}].{error}") from None
        self._holds: dict[int, dict[str, Hold]] = {}
        self._in_view: set[int] = set()
        self._now_s = -math.inf
        self._last_frame_s = -math.inf

    def step(self, result: Result) -> list[RuleEvent]:
        events = self.advance_to(result.t)
        self._last_frame_s = result.t
        people = result.people
        self._in_view = {face.track for face in people}
        for newcomer, known in result.merged:
            events += self._merge(newcomer, known)
        for track in result.settled - self._holds.keys():
            self._holds[track] = {rule.name: Hold(rule, track) for rule in self._rules}
        for face in people:
            events += self._measure(face, result.t)
        self._forget_the_idle()
        return events

    def advance_to(self, t: float) -> list[RuleEvent]:
        """Let time pass with no frame, so that a dead camera ends its rules."""
        self._now_s = max(self._now_s, t)
        if t - self._last_frame_s >= CAMERA_LOST_S:
            return self._end_all("camera_lost")
        events = []
        for hold in self._all_holds():
            events += hold.expire(t, in_view=hold.track in self._in_view)
        return events

    def close(self, cause: RuleCause = "stopped") -> list[RuleEvent]:
        """End every open rule. The next `step` begins a new recording, with any `t`."""
        events = self._end_all(cause)
        self._now_s = -math.inf
        self._last_frame_s = -math.inf
        return events

    def can_tell(self, name: str) -> bool:
        """Whether that rule is measured on everybody in view."""
        return all(
            track in self._holds and self._holds[track][name].is_measured_at(self._now_s)
            for track in self._in_view
        )

    def _measure(self, face: Face, t: float) -> list[RuleEvent]:
        events = []
        for name, hold in self._holds.get(face.track, {}).items():
            holds = self._conditions[name](face)
            if holds is not None:
                events += hold.step(t, holds=holds)
        return events

    def _merge(self, newcomer: int, known: int) -> list[RuleEvent]:
        """What they held before the break goes on, unless the newcomer has come further."""
        events = []
        for name, newer in self._holds.pop(newcomer, {}).items():
            holds = self._holds.setdefault(known, {})
            earlier = holds.get(name)
            if earlier and not (newer.open or earlier.is_idle_at(self._now_s)):
                continue
            if earlier:
                events += earlier.end("left", self._now_s)
            newer.move_to(known)
            holds[name] = newer
        return events

    def _forget_the_idle(self) -> None:
        for track in self._holds.keys() - self._in_view:
            if all(hold.is_idle_at(self._now_s) for hold in self._holds[track].values()):
                del self._holds[track]

    def _end_all(self, cause: RuleCause) -> list[RuleEvent]:
        events = [event for hold in self._all_holds() for event in hold.end(cause, self._now_s)]
        self._holds = {}
        self._in_view = set()
        return events

    def _all_holds(self) -> Iterator[Hold]:
        for holds in self._holds.values():
            yield from holds.values()

"""A slow account of the room, for a home's recorder, which keeps every change for days."""

import math
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from mien.analysis.records.results import Face
from mien.analysis.room import (
    AttendanceWatch,
    Doubt,
    highest_score,
    nearest_expression,
    worst_status,
)
from mien.common.control import BlindSpot, Mode

LEVELS_EVERY_S = 15.0
DIAGNOSTICS_EVERY_S = 300.0
# Anxiety turns unknown at once, and off only after this long, so that it does not flicker.
JUDGED_FOR_S = 5.0
# `muted` is an alert that a snooze or the quiet hours hold back.
RoomStatus = Literal[
    "alert",
    "muted",
    "elevated",
    "calm",
    "calibrating",
    "cannot_tell",
    "nobody",
    "paused",
    "no_camera",
]
_Word = TypeVar("_Word", bound=str)


@dataclass(frozen=True)
class Room:
    """None is "cannot tell". `score` and `judged_today` are in percent."""

    anxiety: bool | None = None
    status: RoomStatus = "no_camera"
    cause: Doubt | None = None
    presence: bool | None = None
    people: int | None = None
    score: int | None = None
    expression: str | None = None
    judged_today: int | None = None
    paused: bool = False
    fault: str | None = None
    fps: int | None = None
    temperature_c: int | None = None


@dataclass
class _Levels:
    """What has been seen since the levels were last updated."""

    most_people: int = 0
    highest_score: float | None = None
    was_elevated: bool = False
    expressions: Counter[str] = field(default_factory=Counter)
    doubts: Counter[Doubt] = field(default_factory=Counter)

    def add(self, people: Sequence[Face], doubt: Doubt | None) -> None:
        self.most_people = max(self.most_people, len(people))
        if (score := highest_score(people)) is not None:
            self.highest_score = max(score, self.highest_score or 0.0)
        self.was_elevated |= worst_status(people) == "elevated"
        if expression := nearest_expression(people):
            self.expressions[expression] += 1
        if doubt:
            self.doubts[doubt] += 1


class RoomWatch:
    """An alert, a raised score, the pause, a fault and an arrival show at once. All else waits."""

    def __init__(self) -> None:
        self._room = Room()
        self._levels = _Levels()
        self._attendance = AttendanceWatch()
        self._judged_today: int | None = None
        self._unjudged_at_s = -math.inf
        self._levels_updated_at_s = -math.inf
        self._diagnostics_updated_at_s = -math.inf

    def set_diagnostics(
        self, fault: str | None, fps: float | None, temperature_c: float | None, now_s: float
    ) -> None:
        self._room = replace(self._room, fault=fault)
        started_or_stopped = bool(_rounded(fps)) != bool(self._room.fps)
        if started_or_stopped or now_s - self._diagnostics_updated_at_s >= DIAGNOSTICS_EVERY_S:
            self._diagnostics_updated_at_s = now_s
            self._room = replace(
                self._room, fps=_rounded(fps), temperature_c=_rounded(temperature_c)
            )

    def set_judged_today(self, share: float | None) -> None:
        """It shows with the next levels."""
        self._judged_today = _percent(share)

    def see(
        self,
        mode: Mode,
        people: Sequence[Face],
        now_s: float,
        *,
        alerting: bool,
        holding_back: bool = False,
        blind_spot: BlindSpot | None = None,
    ) -> Room:
        """`people` come largest first.

        `alerting` is whether an open alert was sent, and `holding_back` whether one was not.
        """
        presence, doubt = self._attendance.see(mode, people, blind_spot, now_s)
        if presence is None:
            self._levels = _Levels()
        else:
            presence = presence or alerting or holding_back
        self._levels.add(people, doubt)

        is_muted = holding_back and not alerting
        if presence and (doubt or is_muted):
            self._unjudged_at_s = now_s
        anxiety = self._anxiety(presence, doubt, now_s, alerting=alerting)

        before = self._room
        self._room = replace(before, anxiety=anxiety, presence=presence, paused=mode == "paused")
        if self._are_levels_due(before, now_s, is_muted=is_muted):
            self._update_levels(now_s, is_muted=is_muted)
        if anxiety is None and highest_score(people) is None:  # an old score would look like calm
            self._room = replace(self._room, score=None)
        return self._room

    def _are_levels_due(self, before: Room, now_s: float, *, is_muted: bool) -> bool:
        has_muting_begun = is_muted and before.status != "muted"
        has_score_risen = self._levels.was_elevated and before.status == "calm"
        has_changed = self._room != before or has_muting_begun or has_score_risen
        return has_changed or now_s - self._levels_updated_at_s >= LEVELS_EVERY_S

    def _anxiety(
        self, presence: bool | None, doubt: Doubt | None, now_s: float, *, alerting: bool
    ) -> bool | None:
        if alerting:
            return True
        if presence is None or doubt:
            return None
        if presence and now_s - self._unjudged_at_s < JUDGED_FOR_S:
            return None
        return False

    def _update_levels(self, now_s: float, *, is_muted: bool) -> None:
        levels = self._levels
        presence = self._room.presence
        cause = None if is_muted else self._cause()
        self._room = replace(
            self._room,
            status="muted" if is_muted else self._status(cause),
            cause=cause,
            people=None if presence is None else max(levels.most_people, int(presence)),
            score=_percent(levels.highest_score),
            expression=_commonest(levels.expressions),
            judged_today=self._judged_today,
        )
        self._levels = _Levels()
        self._levels_updated_at_s = now_s

    def _cause(self) -> Doubt | None:
        room = self._room
        if room.anxiety is not None or room.presence is None:
            return None
        return _commonest(self._levels.doubts) or room.cause

    def _status(self, cause: Doubt | None) -> RoomStatus:
        room = self._room
        if room.anxiety:
            return "alert"
        if room.presence is None:
            return "paused" if room.paused else "no_camera"
        if room.anxiety is None:
            return "calibrating" if cause in ("calibrating", None) else "cannot_tell"
        if not room.presence:
            return "nobody"
        return "elevated" if self._levels.was_elevated else "calm"


class RulesWatch:
    """Whether each rule holds. Like anxiety, one turns unknown at once, and off after a while."""

    def __init__(self, names: Sequence[str]) -> None:
        self._in_doubt_at_s = dict.fromkeys(names, -math.inf)

    def see(self, sent: Set[str], in_doubt: Set[str], now_s: float) -> dict[str, bool | None]:
        """`sent` are those whose start was sent, and that have not ended."""
        self._in_doubt_at_s |= dict.fromkeys(in_doubt - sent, now_s)
        return {
            name: name in sent or self._if_not_sent(name, now_s) for name in self._in_doubt_at_s
        }

    def _if_not_sent(self, name: str, now_s: float) -> Literal[False] | None:
        return None if now_s - self._in_doubt_at_s[name] < JUDGED_FOR_S else False


def _commonest(counts: Counter[_Word]) -> _Word | None:
    return max(counts, key=counts.__getitem__, default=None)


def _percent(share: float | None) -> int | None:
    return None if share is None else round(100 * share)


def _rounded(value: float | None) -> int | None:
    return None if value is None else round(value)

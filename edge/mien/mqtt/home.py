"""A slow account of the room, for a home's recorder, which keeps every change for days."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mien.analysis.records.results import Face
from mien.common.control import BlindSpot, Mode
from mien.mqtt.status import JUDGED, worst_status

LEVELS_EVERY_S = 15.0
DIAGNOSTICS_EVERY_S = 300.0
# Somebody who looks away has not left.
PRESENT_FOR_S = 30.0
# Anxiety turns unknown at once, and off only after this long, so that it does not flicker.
JUDGED_FOR_S = 5.0


@dataclass(frozen=True)
class Room:
    """None is "cannot tell". `score` is in percent."""

    anxiety: bool | None = None
    presence: bool | None = None
    people: int | None = None
    score: int | None = None
    expression: str | None = None
    paused: bool = False
    fault: str | None = None
    fps: int | None = None
    temperature_c: int | None = None


@dataclass
class _Levels:
    """What has been seen since the levels were last updated."""

    most_people: int = 0
    highest_score: float | None = None
    expressions: Counter[str] = field(default_factory=Counter)

    def add(self, people: Sequence[Face]) -> None:
        self.most_people = max(self.most_people, len(people))
        for score in _scores(people):
            self.highest_score = max(score, self.highest_score or 0.0)
        labels = [face.expression.label for face in people if face.expression]
        if labels:
            self.expressions[labels[0]] += 1

    @property
    def score_percent(self) -> int | None:
        return None if self.highest_score is None else round(100 * self.highest_score)

    @property
    def usual_expression(self) -> str | None:
        return max(self.expressions, key=self.expressions.__getitem__, default=None)


class RoomWatch:
    """An alert, the pause, a fault and an arrival change the room at once. All else waits."""

    def __init__(self) -> None:
        self._room = Room()
        self._levels = _Levels()
        self._seen_at_s = -math.inf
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

    def see(
        self,
        mode: Mode,
        people: Sequence[Face],
        now_s: float,
        *,
        alerting: bool,
        blind_spot: BlindSpot | None = None,
    ) -> Room:
        """`people` come largest first."""
        if mode == "running":
            presence = self._is_anybody_present(people, now_s) or alerting
            self._levels.add(people)
        else:
            presence = None
            self._seen_at_s = -math.inf
            self._levels = _Levels()
        if presence and worst_status(people) not in JUDGED:
            self._unjudged_at_s = now_s
        anxiety = self._anxiety(presence, now_s, alerting=alerting, blind_spot=blind_spot)

        has_changed = (anxiety, presence) != (self._room.anxiety, self._room.presence)
        self._room = replace(
            self._room, anxiety=anxiety, presence=presence, paused=mode == "paused"
        )
        if has_changed or now_s - self._levels_updated_at_s >= LEVELS_EVERY_S:
            self._update_levels(now_s)
        if anxiety is None and not _scores(people):  # a low score from before would look like calm
            self._room = replace(self._room, score=None)
        return self._room

    def _is_anybody_present(self, people: Sequence[Face], now_s: float) -> bool:
        if people:
            self._seen_at_s = now_s
        return now_s - self._seen_at_s < PRESENT_FOR_S

    def _anxiety(
        self, presence: bool | None, now_s: float, *, alerting: bool, blind_spot: BlindSpot | None
    ) -> bool | None:
        if alerting:
            return True
        if presence is None or blind_spot:
            return None
        if presence and now_s - self._unjudged_at_s < JUDGED_FOR_S:
            return None
        return False

    def _update_levels(self, now_s: float) -> None:
        levels = self._levels
        presence = self._room.presence
        self._room = replace(
            self._room,
            people=None if presence is None else max(levels.most_people, int(presence)),
            score=levels.score_percent,
            expression=levels.usual_expression,
        )
        self._levels = _Levels()
        self._levels_updated_at_s = now_s


def _scores(people: Sequence[Face]) -> list[float]:
    anxieties = [face.anxiety for face in people if face.anxiety]
    return [anxiety.score for anxiety in anxieties if anxiety.score is not None]


def _rounded(value: float | None) -> int | None:
    return None if value is None else round(value)

"""One status for everybody in view, and why mien cannot tell, when it cannot."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mien.analysis.records.result_json import Code, Status
from mien.analysis.records.results import Face
from mien.common.control import BlindSpot, Mode

# Whoever cannot be judged may be anxious, so `calm` comes last: it speaks for everybody.
WORST_FIRST: tuple[Status, ...] = ("alert", "elevated", "unknown", "calibrating", "calm")
JUDGED: tuple[Status, ...] = ("alert", "elevated", "calm")
# Somebody who looks away has not left.
PRESENT_FOR_S = 30.0
# Why not everybody who is present, or may be, is judged.
Doubt = Literal[Code, "calibrating", "out_of_view", "crowded", "no_cascade"]
_DOUBT_IN_BLIND_SPOT: dict[BlindSpot, Doubt] = {"dark": "too_dark", "crowded": "crowded"}


def worst_status(people: Sequence[Face], blind_spot: BlindSpot | None = None) -> Status | None:
    """None with nobody in view. A bundle with no cascade judges nobody, so all are `unknown`."""
    statuses = [face.anxiety.status if face.anxiety else "unknown" for face in people]
    if blind_spot:
        statuses.append("unknown")
    return next((status for status in WORST_FIRST if status in statuses), None)


def highest_score(people: Sequence[Face]) -> float | None:
    anxieties = [face.anxiety for face in people if face.anxiety]
    return max((anxiety.score for anxiety in anxieties if anxiety.score is not None), default=None)


def nearest_expression(people: Sequence[Face]) -> str | None:
    """`people` come largest first."""
    return next((face.expression.label for face in people if face.expression), None)


class Attendance(NamedTuple):
    """`presence` is None without pictures."""

    presence: bool | None
    doubt: Doubt | None = None


class AttendanceWatch:
    def __init__(self) -> None:
        self._seen_at_s = -math.inf
        self._doubt_once_gone: Doubt = "out_of_view"

    def see(
        self, mode: Mode, people: Sequence[Face], blind_spot: BlindSpot | None, now_s: float
    ) -> Attendance:
        if mode != "running":
            self._seen_at_s = -math.inf
            return Attendance(presence=None)
        doubt = self._see_people(people, now_s) if people else None
        is_present = now_s - self._seen_at_s < PRESENT_FOR_S
        if blind_spot:
            doubt = _DOUBT_IN_BLIND_SPOT[blind_spot]
        elif is_present and not people:
            doubt = self._doubt_once_gone
        return Attendance(is_present, doubt)

    def _see_people(self, people: Sequence[Face], now_s: float) -> Doubt | None:
        doubts = [doubt for face in people if (doubt := doubt_about(face))]
        to_mend = [doubt for doubt in doubts if doubt != "calibrating"]
        self._seen_at_s = now_s
        # What makes a face unreadable often loses it too, and that is what the user can mend.
        self._doubt_once_gone = to_mend[0] if to_mend else "out_of_view"
        return next(iter(to_mend + doubts), None)


def doubt_about(face: Face) -> Doubt | None:
    """None for a face that is judged."""
    if face.anxiety is None:
        return "no_cascade"
    if face.anxiety.status in JUDGED:
        return None
    return face.anxiety.code or "calibrating"

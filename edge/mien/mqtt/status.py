"""One status for everybody in view."""

from collections.abc import Sequence

from mien.analysis.records.result_json import Status
from mien.analysis.records.results import Face

# Whoever cannot be judged may be anxious, so `calm` comes last: it speaks for everybody.
WORST_FIRST: tuple[Status, ...] = ("alert", "elevated", "unknown", "calibrating", "calm")
JUDGED: tuple[Status, ...] = ("alert", "elevated", "calm")


def worst_status(people: Sequence[Face], *, is_dark: bool = False) -> Status | None:
    """None with nobody in view. A bundle with no cascade judges nobody, so all are `unknown`."""
    if is_dark and not people:
        return "unknown"
    statuses = [face.anxiety.status if face.anxiety else "unknown" for face in people]
    return next((status for status in WORST_FIRST if status in statuses), None)

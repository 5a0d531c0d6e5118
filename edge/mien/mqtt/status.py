"""One status for everybody in view."""

from collections.abc import Sequence

from mien.analysis.records.result_json import Status
from mien.analysis.records.results import Face
from mien.common.control import BlindSpot

# Whoever cannot be judged may be anxious, so `calm` comes last: it speaks for everybody.
WORST_FIRST: tuple[Status, ...] = ("alert", "elevated", "unknown", "calibrating", "calm")
JUDGED: tuple[Status, ...] = ("alert", "elevated", "calm")


def worst_status(people: Sequence[Face], blind_spot: BlindSpot | None = None) -> Status | None:
    """None with nobody in view. A bundle with no cascade judges nobody, so all are `unknown`."""
    statuses = [face.anxiety.status if face.anxiety else "unknown" for face in people]
    if blind_spot:
        statuses.append("unknown")
    return next((status for status in WORST_FIRST if status in statuses), None)

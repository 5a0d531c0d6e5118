"""The start and the end of an alert."""

from dataclasses import dataclass, field
from typing import Literal

Cause = Literal[
    "calmed", "left", "unreadable", "camera_lost", "paused", "stopped", "restarted", "timeout"
]


def reason_of(signs: dict[str, float]) -> str:
    return ", ".join(signs)


@dataclass(frozen=True)
class Event:
    """A start, or its end, which shares its `id` and has the alert's highest `score`.

    `signs` has each of the `reason`'s signs, with its share of the effect.
    """

    id: str
    event: Literal["start", "end"]
    track: int
    score: float
    reason: str
    t: float
    duration_s: float | None = None
    cause: Cause | None = None
    signs: dict[str, float] = field(default_factory=dict, compare=False)

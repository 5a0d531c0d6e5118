"""The start and the end of a time for which one of the user's rules holds."""

from dataclasses import dataclass
from typing import Literal

from mien.analysis.records.events import Cause

# A rule has `ended` when it simply no longer holds.
RuleCause = Literal["ended", Cause]


@dataclass(frozen=True)
class RuleEvent:
    """A start, or its end, which shares its `id`. `rule` is the rule's name."""

    id: str
    event: Literal["start", "end"]
    rule: str
    track: int
    t: float
    duration_s: float | None = None
    cause: RuleCause | None = None

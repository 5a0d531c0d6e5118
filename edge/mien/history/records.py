"""What the history holds. Times are seconds since 1970."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

# With less of the presence judged, the cause is worth telling.
WELL_JUDGED_SHARE = 0.8


@dataclass(frozen=True, slots=True)
class Activity:
    """A stretch of time: a turn of the loop, a minute, or many minutes.

    Somebody was present for `present_s` of `watched_s`, and everybody was judged for `judged_s` of
    that. `score` is the highest, and `expression` the most frequent. `cause` is what most often
    kept mien from telling, and it did so for `cause_s`.
    """

    start_s: float
    watched_s: float = 0.0
    present_s: float = 0.0
    judged_s: float = 0.0
    score: float | None = None
    expression: str | None = None
    cause: str | None = None
    cause_s: float = 0.0

    @property
    def judged_share(self) -> float | None:
        return self.judged_s / self.present_s if self.present_s else None

    @property
    def is_well_judged(self) -> bool:
        return (self.judged_share or 0.0) >= WELL_JUDGED_SHARE


@dataclass(frozen=True)
class Alert:
    """An anxiety alert, or with `rule`, a time for which one of the user's rules held.

    `cause` says why it ended. `duration_s` is None while it is open, and if a crash hid its end.
    `muted` is whether it began during a snooze or in quiet hours.
    """

    id: str
    start_s: float
    track: int
    rule: str | None = None
    score: float | None = None
    reason: str | None = None
    signs: dict[str, float] = field(default_factory=dict)
    muted: bool = False
    duration_s: float | None = None
    cause: str | None = None


def combined(parts: Iterable[Activity], start_s: float) -> Activity:
    watched_s = present_s = judged_s = 0.0
    scores = []
    expressions_s: dict[str, float] = defaultdict(float)
    causes_s: dict[str, float] = defaultdict(float)
    for part in parts:
        watched_s += part.watched_s
        present_s += part.present_s
        judged_s += part.judged_s
        if part.score is not None:
            scores.append(part.score)
        if part.expression:
            expressions_s[part.expression] += part.present_s
        if part.cause:
            causes_s[part.cause] += part.cause_s
    return Activity(
        start_s=start_s,
        watched_s=watched_s,
        present_s=present_s,
        judged_s=judged_s,
        score=max(scores, default=None),
        expression=_longest(expressions_s),
        cause=_longest(causes_s),
        cause_s=max(causes_s.values(), default=0.0),
    )


def in_steps(parts: Iterable[Activity], origin_s: float, step_s: float) -> Iterator[Activity]:
    """Combines `parts`, which come in order, into steps. An empty step is left out."""
    for index, group in groupby(parts, key=lambda part: (part.start_s - origin_s) // step_s):
        yield combined(group, origin_s + index * step_s)


def _longest(lengths_s: dict[str, float]) -> str | None:
    return max(lengths_s, key=lengths_s.__getitem__, default=None)

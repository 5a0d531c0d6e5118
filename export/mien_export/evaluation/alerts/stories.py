"""A story is a recording with one known span of emotion. It is played to the device's judge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.judging import Judge
from mien.analysis.records.frames import ObservedFrame
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.result_json import Status
from mien.analysis.records.results import Result
from mien.common.control import Sensitivity


@dataclass(frozen=True, eq=False)
class Story:
    """The emotion under test lasts from `start_s` to `end_s`. Frames are ticks."""

    frames: list[ObservedFrame]
    start_s: float
    end_s: float

    def is_during(self, t: float) -> bool:
        return self.start_s <= t < self.end_s


@dataclass(frozen=True)
class Outcome:
    """`delay_s` is from the start of the emotion to the first alert in it, if any.

    The counters have the ticks of each status, during the emotion and before it.
    """

    delay_s: float | None
    calmed_afterwards: bool
    alerts_elsewhere: int
    judged_elsewhere_s: float
    during: Counter[Status]
    before: Counter[Status]

    @property
    def alerted(self) -> bool:
        return self.delay_s is not None

    @property
    def went_unnoticed(self) -> bool:
        """No alert, though mien claimed to see the face for at least half of the emotion."""
        return not self.alerted and 2 * self.during["unknown"] <= self.during.total()


def play(story: Story, cascade: Cascade, sensitivity: Sensitivity = "normal") -> Outcome:
    results = list(Judge(cascade, sensitivity).replay(story.frames))
    events = [event for result in results for event in result.events]
    starts_s = [event.t for event in events if event.event == "start"]
    starts_during_s = [t for t in starts_s if story.is_during(t)]
    elsewhere = [result for result in results if not story.is_during(result.t)]
    return Outcome(
        delay_s=starts_during_s[0] - story.start_s if starts_during_s else None,
        calmed_afterwards=bool(starts_during_s) and events[-1].cause == "calmed",
        alerts_elsewhere=len(starts_s) - len(starts_during_s),
        judged_elsewhere_s=GRID_S * sum(has_score(result) for result in elsewhere),
        during=_statuses([result for result in results if story.is_during(result.t)]),
        before=_statuses([result for result in results if result.t < story.start_s]),
    )


def has_score(result: Result) -> bool:
    return any(face.anxiety and face.anxiety.score is not None for face in result.faces)


def median_delay(outcomes: Sequence[Outcome]) -> str | None:
    delays_s = [outcome.delay_s for outcome in outcomes if outcome.delay_s is not None]
    return f"{np.median(delays_s):.1f} s" if delays_s else None


def _statuses(results: Sequence[Result]) -> Counter[Status]:
    return Counter(face.anxiety.status for r in results for face in r.faces if face.anxiety)

"""The page of a whole study: what needs a look, how the conditions compare, and the recordings."""

from collections import defaultdict
from typing import NamedTuple

from mien.study import names
from mien.study.measures import head
from mien.study.measures.signs import BLINK, BLINK_FPS, SIGNS
from mien.study.measures.usability import LITTLE_USABLE_SHARE, Usability
from mien.study.record import Record
from mien.study.reports.comparison import Comparison
from mien.study.reports.templates import render
from mien.study.tables.conditions import Condition, doubts_in

# A longer list is of no use to read, and the tables have it all.
MOST_LISTED = 500
MOST_NAMED_IN_A_SENTENCE = 12
_SCORE_COLUMN = "mean_score"


class LeftOut(NamedTuple):
    """Recordings that were given to this run, and are missing from its figures."""

    with_no_result: list[str]
    in_no_condition: list[str]


class _Measure(NamedTuple):
    column: str
    title: str
    meaning: str
    caution: str = ""


class _Entry(NamedTuple):
    """A recording. A photo has no `usable_share`."""

    folder: str
    source: str
    duration_s: float
    usable_share: float | None
    people: int
    alerts: int | None
    doubts: list[str]


_MEASURES = (
    _Measure(
        _SCORE_COLUMN,
        "Anxiety score",
        "The mean of a score from 0 to 1. It tells how the face looks, not what the person feels.",
    ),
    *(
        _Measure(
            f"{sign.name}_per_min",
            f"{sign.noun.capitalize()} a minute",
            f"Counted where {sign.definition}.",
            sign.caution,
        )
        for sign in SIGNS
    ),
    _Measure("head_deg_per_min", "Head movement, in degrees a minute", f"It is {head.DEFINITION}."),
)


class StudyPage:
    """Takes one record after another, and then draws the page."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._folders_with_baseline: set[str] = set()

    def add(self, folder: str, record: Record) -> None:
        totals = record.totals
        usability = Usability(totals, record.gap_s)
        is_video = totals.duration_s > 0
        doubts = [str(usability)] if is_video and usability.is_little else []
        entry = _Entry(
            folder=folder,
            source=record.source,
            duration_s=totals.duration_s,
            usable_share=usability.share if is_video else None,
            people=len(record.people),
            alerts=totals.alerts,
            doubts=doubts + record.warnings,
        )
        self._entries.append(entry)
        if record.baseline:
            self._folders_with_baseline.add(folder)

    def html(self, conditions: list[Condition], methods: str, left_out: LeftOut) -> str:
        return render(
            "study.html",
            entries=self._entries,
            left_out=left_out,
            conditions=conditions,
            doubts=doubts_in(conditions),
            lengths_s=_lengths_by_condition_s(conditions),
            comparisons=[
                (measure, Comparison(measure.column, conditions)) for measure in _MEASURES
            ],
            score_column=_SCORE_COLUMN,
            without_baseline=self._participants_without_baseline(conditions),
            blink_column=f"{BLINK.name}_per_min",
            blink_fps=BLINK_FPS,
            methods=methods,
            names=names,
            little_share=LITTLE_USABLE_SHARE,
            most_named=MOST_NAMED_IN_A_SENTENCE,
            most_listed=MOST_LISTED,
        )

    def _participants_without_baseline(self, conditions: list[Condition]) -> list[str]:
        participants = (
            condition.participant
            for condition in conditions
            if not self._folders_with_baseline.issuperset(condition.folders)
        )
        return list(dict.fromkeys(participants))


def _lengths_by_condition_s(conditions: list[Condition]) -> dict[str, list[float]]:
    """To show how the table's times were read: 4.30 may have been meant as 4:30."""
    lengths_s = defaultdict(list)
    for condition in conditions:
        if condition.usability:
            lengths_s[condition.name].append(condition.usability.length_s)
    return lengths_s

"""The page of a whole study: what needs a look, how the conditions compare, and the recordings."""

from typing import NamedTuple

from mien.study import names
from mien.study.measures import head
from mien.study.measures.signs import BLINK, BLINK_FPS, SIGNS
from mien.study.measures.usability import LITTLE_USABLE_SHARE, Usability
from mien.study.record import Record
from mien.study.reports.comparison import Comparison
from mien.study.reports.templates import render
from mien.study.tables.conditions import Condition

# A longer list is of no use to read, and the tables have it all.
MOST_LISTED = 500


class _Measure(NamedTuple):
    column: str
    title: str
    meaning: str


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
        "mean_score",
        "Anxiety score",
        "The mean of a score from 0 to 1. It tells how the face looks, not what the person feels.",
    ),
    *(
        _Measure(
            f"{sign.name}_per_min",
            f"{sign.noun.capitalize()} a minute",
            f"Counted where {sign.definition}.",
        )
        for sign in SIGNS
    ),
    _Measure("head_deg_per_min", "Head movement, in degrees a minute", f"It is {head.DEFINITION}."),
)


class StudyPage:
    """Takes one record after another, and then draws the page."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []

    def add(self, folder: str, record: Record) -> None:
        totals = record.totals
        usability = Usability(totals, record.gap_s or 0.0)
        is_video = totals.duration_s > 0
        doubts = [str(usability)] if is_video and usability.is_little else []
        entry = _Entry(
            folder=folder,
            source=record.source,
            duration_s=totals.duration_s,
            usable_share=usability.share if is_video else None,
            people=len(record.people or []),
            alerts=totals.alerts,
            doubts=doubts + record.warnings,
        )
        self._entries.append(entry)

    def html(self, conditions: list[Condition], methods: str) -> str:
        return render(
            "study.html",
            entries=self._entries,
            conditions=conditions,
            comparisons=[
                (measure, Comparison(measure.column, conditions)) for measure in _MEASURES
            ],
            blink_column=f"{BLINK.name}_per_min",
            blink_fps=BLINK_FPS,
            methods=methods,
            names=names,
            little_share=LITTLE_USABLE_SHARE,
            most_listed=MOST_LISTED,
        )

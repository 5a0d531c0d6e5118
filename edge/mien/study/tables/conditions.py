"""conditions.csv: a row for each participant and condition, in which their spans are pooled."""

import functools
from collections import defaultdict
from dataclasses import dataclass

from mien.common.errors import MienError
from mien.study import names
from mien.study.design import Design, Span
from mien.study.folder import StudyFolder, read_record
from mien.study.measures.findings import Findings
from mien.study.measures.totals import Sums, Window, pooled, sums_of, totals_of
from mien.study.record import Totals
from mien.study.tables.columns import condition_columns, names_of
from mien.study.tables.csv_text import csv_table
from mien.study.tables.overview import totals_cells
from mien.study.take import Take

LITTLE_USABLE_FACE = "little usable face"
_NOBODY = 0


@dataclass(frozen=True)
class Condition:
    """One participant's, taken from the results in `folders`.

    With any `faults` it has no `totals`, so that a part never passes for the whole.
    """

    participant: str
    name: str
    spans: int
    totals: Totals | None
    faults: list[str]
    folders: list[str]

    @property
    def usable_share(self) -> float | None:
        return self.totals.usable_share if self.totals else None

    @property
    def flag(self) -> str:
        if self.totals is None:
            return self.faults[0]
        return LITTLE_USABLE_FACE if self.totals.has_little_usable_face else ""

    def cells(self) -> dict[str, object]:
        own = {
            "participant": self.participant,
            "condition": self.name,
            "spans": self.spans,
            "usable_share": self.usable_share,
            "flag": self.flag,
        }
        return own | (totals_cells(self.totals) if self.totals else {})


def conditions_of(design: Design, study: StudyFolder, labels: tuple[str, ...]) -> list[Condition]:
    """In the order of the table of spans."""
    reader = _ConditionReader(design, study, labels)
    spans_by_row = defaultdict(list)
    for span in design.takes:
        spans_by_row[span.person, span.condition].append(span)
    return [reader.condition(spans) for spans in spans_by_row.values()]


def conditions_table(conditions: list[Condition], labels: tuple[str, ...]) -> str:
    rows = (condition.cells() for condition in conditions)
    return csv_table(names_of(condition_columns(labels)), rows)


class _ConditionReader:
    def __init__(self, design: Design, study: StudyFolder, labels: tuple[str, ...]) -> None:
        self._takes = design.takes
        self._study = study
        self._labels = labels
        # One recording's spans mostly follow each other.
        self._findings = functools.lru_cache(maxsize=1)(self._read_findings)

    def condition(self, spans: list[Span]) -> Condition:
        sums = []
        faults = []
        for span in spans:
            try:
                sums.append(self._sums(span))
            except MienError as error:
                faults.append(str(error))
        totals = None if faults else totals_of(pooled(sums), self._labels)
        folders = (self._study.folder_of(self._takes[span]) for span in spans)
        return Condition(
            participant=spans[0].person,
            name=spans[0].condition,
            spans=len(spans),
            totals=totals,
            faults=faults,
            folders=sorted({folder.name for folder in folders if folder}),
        )

    def _sums(self, span: Span) -> Sums:
        findings = self._findings(self._takes[span])
        span.refuse_if_past(findings.series.end_s)
        return sums_of(findings, self._labels, Window(span.start_s, span.end_s))

    def _read_findings(self, take: Take) -> Findings:
        """The participant's alone."""
        folder = self._study.folder_of(take)
        record = read_record(folder) if folder else None
        if folder is None or record is None:
            raise MienError(f"{take.source}: has no result, so its conditions are left empty")
        if not record.totals.duration_s:
            raise MienError(f"{take.source}: a photo has no spans")
        people = record.most_people_at_once or 0
        if take.face is None and people > 1:
            raise MienError(
                f"{take.source}: shows {people} people; say which is the participant with"
                " --face, or in a column called face"
            )
        findings = Findings.load(folder / names.FINDINGS, record.episodes)
        return findings.of_track(record.track or _NOBODY)

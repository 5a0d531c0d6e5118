"""conditions.csv: a row for each participant and condition, in which their spans are pooled."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from mien.common.clock import MINUTE_S
from mien.common.errors import MienError
from mien.common.times import clock_text
from mien.study import names
from mien.study.design import Design, Span
from mien.study.folder import StoredResult, StudyFolder, read_record
from mien.study.measures.findings import Findings
from mien.study.measures.totals import Sums, Window, pooled, sums_of, totals_of
from mien.study.measures.usability import Usability
from mien.study.record import DIGITS
from mien.study.tables.columns import condition_columns, names_of
from mien.study.tables.csv_text import csv_table
from mien.study.tables.overview import totals_cells
from mien.study.take import Take

LITTLE_USABLE_FACE = "little usable face"
# A rate by the minute says little of less. And a time typed as 4.30 may mean 4:30.
SHORTEST_S = 5.0
# A condition that so many of the participants have was probably meant for all.
USUAL_SHARE = 0.7
_NOBODY = 0
# Enough for the faces of one recording, and their baselines'.
_RECORDS_KEPT = 32


@dataclass(frozen=True)
class Condition:
    """One participant's, taken from the results in `folders`.

    With any `faults` it has no `usability` or totals, so that a part never passes for the whole.
    Its `doubts` leave it as it is.
    """

    participant: str
    name: str
    spans: int
    usability: Usability | None
    faults: list[str]
    doubts: list[str]
    folders: list[str]

    def __str__(self) -> str:
        return f"{self.participant} in {self.name}"

    @property
    def flag(self) -> str:
        if self.usability is None:
            return self.faults[0]
        if self.usability.is_little:
            return LITTLE_USABLE_FACE
        if self.usability.length_s < SHORTEST_S:
            return f"shorter than {SHORTEST_S:g} s"
        return ""

    def cells(self) -> dict[str, object]:
        cells: dict[str, object] = {
            "participant": self.participant,
            "condition": self.name,
            "spans": self.spans,
            "flag": self.flag,
        }
        if self.usability:
            cells |= {"usable_share": self.usability.share, "gap_s": self.usability.gap_s}
            cells |= totals_cells(self.usability.totals)
        return cells


def conditions_of(design: Design, study: StudyFolder, labels: tuple[str, ...]) -> list[Condition]:
    """In the order of the table of spans."""
    reader = _ConditionReader(design, study, labels)
    spans_by_row = defaultdict(list)
    for span in design.takes:
        spans_by_row[span.person, span.condition].append(span)
    return [reader.condition(spans) for spans in spans_by_row.values()]


def doubts_in(conditions: list[Condition]) -> list[str]:
    """What may be a slip in the table of spans, each once."""
    doubts = [doubt for condition in conditions for doubt in condition.doubts]
    return [*dict.fromkeys(doubts), *_missing_rows(conditions)]


def _missing_rows(conditions: list[Condition]) -> Iterator[str]:
    """A misspelt name would otherwise drop somebody from a paired comparison without a word."""
    everybody = {condition.participant for condition in conditions}
    who_has = defaultdict(set)
    for condition in conditions:
        who_has[condition.name].add(condition.participant)
    for name, participants in who_has.items():
        if len(participants) >= USUAL_SHARE * len(everybody):
            for participant in sorted(everybody - participants):
                yield f"{participant} has no row for {name}, unlike most; check the spelling"


def conditions_table(conditions: list[Condition], labels: tuple[str, ...]) -> str:
    rows = (condition.cells() for condition in conditions)
    return csv_table(names_of(condition_columns(labels)), rows)


class _ConditionReader:
    def __init__(self, design: Design, study: StudyFolder, labels: tuple[str, ...]) -> None:
        self._takes = design.takes
        self._baselines = design.baselines
        self._study = study
        self._labels = labels
        # One recording's spans mostly follow each other.
        self._findings = functools.lru_cache(maxsize=1)(self._read_findings)
        self._result = functools.lru_cache(maxsize=_RECORDS_KEPT)(self._read_result)
        self._spans_in: dict[str, list[Span]] = defaultdict(list)
        for span in design.takes:
            self._spans_in[span.path].append(span)

    def condition(self, spans: list[Span]) -> Condition:
        sums = []
        faults = []
        doubts: list[str] = []
        for span in spans:
            try:
                sums.append(self._sums(span))
                doubts += self._doubts_about(span)
            except MienError as error:
                faults.append(str(error))
        folders = (self._study.folder_of(self._takes[span]) for span in spans)
        return Condition(
            participant=spans[0].person,
            name=spans[0].condition,
            spans=len(spans),
            usability=None if faults else self._usability(pooled(sums)),
            faults=faults,
            doubts=doubts,
            folders=sorted({folder.name for folder in folders if folder}),
        )

    def _usability(self, sums: Sums) -> Usability:
        return Usability(totals_of(sums, self._labels), round(sums.gap_s, DIGITS))

    def _sums(self, span: Span) -> Sums:
        self._check_face(span)
        if baseline := self._baselines[span]:  # its scores rest on that face too
            self._check_face(baseline)
        findings = self._findings(self._takes[span])
        span.refuse_if_past(findings.series.end_s)
        return sums_of(findings, self._labels, Window(span.start_s, span.end_s))

    def _doubts_about(self, span: Span) -> Iterator[str]:
        """If a recording's spans would fit it as minutes, they leave nearly all of it unused."""
        take = self._takes[span]
        length_s = self._findings(take).series.end_s
        last_s = max(other.end_s for other in self._spans_in[span.path])
        if length_s >= MINUTE_S and last_s <= math.ceil(length_s / MINUTE_S):
            yield (
                f"{take.source}: its spans end after {last_s:g} s of its {clock_text(length_s)};"
                " if you meant minutes, write them as in 4:30"
            )

    def _check_face(self, span: Span) -> None:
        """The face that was analysed must be the participant's beyond doubt."""
        take = self._takes[span]
        _, record = self._result(take)
        people = record.staying_people
        if take.face is None and people > 1:
            raise MienError(
                f"{take.source}: seems to show {people} people; say which is the participant in a"
                " column called face, or if one person's look changes, cut the recording there"
            )
        for other in self._spans_in[span.path]:
            if other.person != span.person and self._has_track(other, record.track):
                both = " and ".join(sorted([span.person, other.person]))
                raise MienError(
                    f"{take.source}: {both} are given the same face in it; check the column"
                    " called face, and that both are in view"
                )

    def _has_track(self, span: Span, track: int | None) -> bool:
        take = self._takes[span]
        if track is None or self._study.folder_of(take) is None:
            return False
        return self._result(take).record.track == track

    def _read_findings(self, take: Take) -> Findings:
        """The participant's alone."""
        folder, record = self._result(take)
        findings = Findings.load(folder / names.FINDINGS, record.episodes)
        return findings.of_track(record.track or _NOBODY)

    def _read_result(self, take: Take) -> StoredResult:
        folder = self._study.folder_of(take)
        record = read_record(folder) if folder else None
        if folder is None or record is None:
            raise MienError(
                f"{take.source}: has no result, since its analysis failed or was stopped"
            )
        if not record.totals.duration_s:
            raise MienError(f"{take.source}: a photo has no spans")
        return StoredResult(folder, record)

"""`--spans`: who was in which condition when, and so how each recording is analysed."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mien.analysis.expression.labels import spelling
from mien.common.errors import MienError
from mien.common.invisible import INVISIBLE
from mien.common.table import read_typed_table
from mien.study.baseline import Baseline
from mien.study.settings import Settings
from mien.study.spans import TableSpan, naming_the_row, parse_ends, parse_face, refuse_overlaps
from mien.study.take import Take

COLUMNS = ("recording", "participant", "condition", "start", "end")
_OPTIONAL_COLUMNS = ("baseline", "face")
_BASELINE_CONDITION = "baseline"
_YES = {"yes", "y", "x", "true", "1"}
_NO = {"no", "n", "false", "0", "-", ""}


@dataclass(frozen=True)
class Span(TableSpan):
    """`path` is its recording's, as the user gave that."""

    path: str
    condition: str
    is_baseline: bool


class Design:
    """For each span, the take in which its participant is analysed, and any span of baseline."""

    def __init__(self, table: Path, paths: Iterable[str], settings: Settings) -> None:
        spans = _SpanReader(table, paths, settings).read()
        refuse_overlaps(spans)
        _refuse_mixed_faces(spans)
        marked = _baselines_by_participant(spans, settings)
        self.table = table
        self.baselines = {span: _baseline_of(span, marked[span.person]) for span in spans}
        self.takes = {span: _take_of(span, self.baselines[span], settings) for span in spans}


class _Cells(NamedTuple):
    """A row, in the order of COLUMNS and then _OPTIONAL_COLUMNS."""

    recording: str
    participant: str
    condition: str
    start: str
    end: str
    baseline: str
    face: str

    def without_missing_values(self) -> "_Cells":
        """R writes NA for an empty cell. The names are left alone, since NA may be somebody's."""
        may_be_empty = ("start", "end", *_OPTIONAL_COLUMNS)
        missing = [column for column in may_be_empty if getattr(self, column) == "NA"]
        return self._replace(**dict.fromkeys(missing, ""))


class _SpanReader:
    def __init__(self, table: Path, paths: Iterable[str], settings: Settings) -> None:
        self._table = table
        self._recordings = _Recordings(paths)
        self._face = settings.face
        self._participants: dict[str, str] = {}
        self._conditions: dict[str, str] = {}

    def read(self) -> list[Span]:
        typed = read_typed_table(self._table, COLUMNS, _OPTIONAL_COLUMNS)
        rows = {line: _Cells(*cells).without_missing_values() for line, cells in typed}
        if not rows:
            raise MienError(f"{self._table}: has no row under its header")
        has_marks = any(cells.baseline for cells in rows.values())
        spans = []
        for line, cells in rows.items():
            with naming_the_row(self._table, line):
                spans.append(self._span(line, cells, has_marks=has_marks))
        return spans

    def _span(self, line: int, cells: _Cells, *, has_marks: bool) -> Span:
        """Where no row is marked as a baseline, a condition of that name is one."""
        path = self._recordings.named(cells.recording)
        start_s, end_s = parse_ends(cells.start, cells.end)
        is_called_baseline = _key(cells.condition) == _BASELINE_CONDITION
        return Span(
            table=self._table,
            line=line,
            video=Path(path),
            start_s=start_s,
            end_s=end_s,
            person=_as_first_spelt(cells.participant, self._participants, "participant"),
            face=parse_face(cells.face) or self._face,
            path=path,
            condition=_as_first_spelt(cells.condition, self._conditions, "condition"),
            is_baseline=_is_marked(cells.baseline) if has_marks else is_called_baseline,
        )


class _Recordings:
    """Finds a recording by the end of its path, in any letter case, with or without its suffix."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, dict[Path, str]] = defaultdict(dict)
        for path in paths:
            file = Path(os.path.abspath(path))
            for name in (file.name, file.stem):
                self._by_name[_key(name)][file] = path

    def named(self, cell: str) -> str:
        parts = [_key(part) for part in re.split(r"[\\/]", cell) if part not in ("", ".", "..")]
        if not parts:
            raise MienError("no recording; name one in every row")
        *folders, name = parts
        namesakes = self._by_name.get(name, {})
        found = [path for file, path in namesakes.items() if _lies_in(file, folders)]
        if not found:
            raise MienError(f"no recording {cell!r} among those that were given")
        if len(found) > 1:
            raise MienError(f"{cell!r} may be {found[0]} or {found[1]}; write more of its path")
        return found[0]


def _lies_in(file: Path, last_folders: list[str]) -> bool:
    folders = [_key(folder) for folder in file.parent.parts]
    return folders[len(folders) - len(last_folders) :] == last_folders


def _visible(text: str) -> str:
    """With single spaces, whatever was pasted."""
    # First, since a no-break space parts two words, and must not simply be dropped.
    with_plain_spaces = " ".join(text.split())
    words = INVISIBLE.sub("", with_plain_spaces).split()
    return " ".join(words)


def _key(text: str) -> str:
    return spelling(_visible(text))


def _as_first_spelt(cell: str, spellings: dict[str, str], column: str) -> str:
    if not _key(cell):
        raise MienError(f"no {column}; name one in every row")
    return spellings.setdefault(_key(cell), _visible(cell))


def _is_marked(cell: str) -> bool:
    if _key(cell) not in _YES | _NO:
        raise MienError(f"baseline is {cell!r}; want yes, no or nothing")
    return _key(cell) in _YES


def _refuse_mixed_faces(spans: list[Span]) -> None:
    """A face is chosen once for a whole recording."""
    by_participant: dict[tuple[str, str], Span] = {}
    by_face: dict[tuple[str, object], Span] = {}
    for span in spans:
        own = by_participant.setdefault((span.path, span.person), span)
        if own.face != span.face:
            raise MienError(
                f"{span.row}: gives {span.person} another face than row {own.line};"
                " want one in all their rows for a recording"
            )
        holder = by_face.setdefault((span.path, span.face), span)
        if holder.person != span.person:
            raise MienError(
                f"{span.row}: has {span.person} where row {holder.line} has {holder.person};"
                " give each a face, or if they sat in turn, cut the recording in two"
            )


def _baselines_by_participant(spans: list[Span], settings: Settings) -> dict[str, list[Span]]:
    baselines = defaultdict(list)
    marked = [span for span in spans if span.is_baseline]
    for span in marked:
        if settings.baseline or settings.cropped:
            raise MienError(f"{span.row}: is a baseline; so leave out --baseline and --cropped")
        baselines[span.person].append(span)
    return baselines


def _baseline_of(span: Span, baselines: list[Span]) -> Span | None:
    """The participant's baseline in the same recording, or else their only one."""
    candidates = [other for other in baselines if other.path == span.path] or baselines
    if len(candidates) > 1:
        raise MienError(
            f"{span.row}: its baseline may be row {candidates[0].line} or {candidates[1].line};"
            f" give {span.person} one in all, or one in each recording"
        )
    return candidates[0] if candidates else None


def _take_of(span: Span, rest: Span | None, settings: Settings) -> Take:
    if rest is None:
        return settings.take_of(span.path, span.face)
    baseline = Baseline(rest.path, rest.start_s, rest.end_s, rest.face or "largest")
    return Take(span.path, span.path, span.face, baseline)

"""A user's table of labelled spans: file, start, end, label, person, and which face."""

import io
import itertools
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from charset_normalizer import from_bytes

from mien.analysis.choice import Side
from mien.analysis.expression.labels import spelling
from mien.common.errors import MienError
from mien.common.times import parse_seconds
from mien_export.datasets.table import columns_in

MAX_TABLE_BYTES = 4 << 20
MAX_FACES = 9
COLUMNS = ("file", "start", "end", "label", "person")
ANXIOUS = {
    "anxious",
    "anxiety",
    "afraid",
    "fear",
    "fearful",
    "tense",
    "stressed",
    "yes",
    "true",
    "1",
}
CALM = {"calm", "neutral", "relaxed", "happy", "rest", "baseline", "no", "false", "0"}
_FACES: dict[str, Side | int | None] = {
    "": None,
    **{side: side for side in get_args(Side)},
    **{str(place): place for place in range(1, MAX_FACES + 1)},
}
# How .xlsx and .xls files begin.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Span:
    """`face` is a side, a place counted from the left, or None for the only face in view."""

    table: Path
    line: int
    video: Path
    start_s: float
    end_s: float
    anxious: bool
    person: str
    face: Side | int | None

    @property
    def row(self) -> str:
        return f"{self.table}: row {self.line}"

    def covers(self, t: float) -> bool:
        return self.start_s <= t < self.end_s


def read_spans(table: Path, videos: Path) -> list[Span]:
    lines = io.StringIO(_read_text(table), newline="")
    spans = []
    for line, cells in columns_in(lines, table, COLUMNS, ["face"]):
        try:
            spans.append(_span(table, line, cells, videos))
        except MienError as error:
            raise MienError(f"{table}: row {line}: {error}") from error
    _refuse_overlaps(spans)
    check_coverage(spans, table)
    return spans


def check_coverage(spans: list[Span], table: Path) -> None:
    anxious_people = {span.person for span in spans if span.anxious}
    calm_people = {span.person for span in spans if not span.anxious}
    if not (anxious_people and calm_people):
        missing = "calm" if anxious_people else "anxious"
        raise MienError(f"{table}: has no {missing} span; want both classes")
    if len(anxious_people) < 2:
        raise MienError(
            f"{table}: only one person has anxious spans; want at least two, since the cascade is"
            " tested on people that it never saw"
        )
    if lacking := sorted(anxious_people - calm_people):
        raise MienError(f"{table}: {lacking[0]} has no calm span; want one, for their baseline")


def _read_text(table: Path) -> str:
    with table.open("rb") as file:
        content = file.read(MAX_TABLE_BYTES + 1)
    if content.startswith(_WORKBOOKS):
        raise MienError(f"{table}: a workbook; save its sheet as CSV")
    if len(content) > MAX_TABLE_BYTES:
        raise MienError(f"{table}: larger than {MAX_TABLE_BYTES >> 20} MB; is it the right file?")
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    return str(text).removeprefix("\ufeff")


def _span(table: Path, line: int, cells: list[str], videos: Path) -> Span:
    name, start, end, label, person, face = cells
    if spelling(label) not in ANXIOUS | CALM:
        raise MienError(f"unknown label {label!r}; want anxious or calm")
    if not person:
        raise MienError("no person; name one in every row")
    if spelling(face) not in _FACES:
        raise MienError(
            f"unknown face {face!r}; want largest, left, right, or 1 to {MAX_FACES} from the left"
        )
    start_s = parse_seconds(start)
    end_s = parse_seconds(end)
    if start_s >= end_s:
        raise MienError("its end is not after its start")
    return Span(
        table=table,
        line=line,
        video=_video(name, videos),
        start_s=start_s,
        end_s=end_s,
        anxious=spelling(label) in ANXIOUS,
        person=spelling(person),
        face=_FACES[spelling(face)],
    )


def _video(name: str, videos: Path) -> Path:
    path = Path(name) if Path(name).is_absolute() else _under(videos, name)
    if not path.is_file():
        raise MienError(f"no file {name!r} in {videos}")
    return path.resolve()


def _under(folder: Path, name: str) -> Path:
    """With either slash, and in any letter case."""
    path = folder
    for part in filter(None, re.split(r"[\\/]", name)):
        alike = [child for child in path.glob("*") if spelling(child.name) == spelling(part)]
        path = alike[0] if len(alike) == 1 else path / part
    return path


def _refuse_overlaps(spans: list[Span]) -> None:
    """Two people may share a moment of a video, but not a face in it."""
    timelines: dict[object, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start_s):
        timelines[span.video, "person", span.person].append(span)
        timelines[span.video, "face", span.face].append(span)
    for timeline in timelines.values():
        for first, second in itertools.pairwise(timeline):
            if second.start_s < first.end_s:
                raise MienError(
                    f"{second.row}: overlaps row {first.line}; shorten one, or for two people"
                    " give each a face"
                )

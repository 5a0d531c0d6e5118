"""A user's table of labelled spans: file, start, end, label, person, and which face."""

import io
import itertools
import re
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from charset_normalizer import from_bytes

from mien.analysis.expression.labels import spelling
from mien.common.errors import MienError
from mien.common.times import parse_seconds
from mien_export.datasets.table import columns_in

MAX_TABLE_BYTES = 4 << 20
ANXIOUS = (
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
)
CALM = ("calm", "neutral", "relaxed", "happy", "rest", "baseline", "no", "false", "0")
_FACE = re.compile(r"largest|left|right|[1-9]|")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Span:
    """`face` is largest, left, right, a place counted from the left, or empty for the only one."""

    row: str
    video: Path
    start_s: float
    end_s: float
    anxious: bool
    person: str
    face: str


def _video(name: str, videos: Path) -> Path:
    """By its path under `videos`, with either slash and in any letter case."""
    path = Path(name) if Path(name).is_absolute() else videos
    for part in () if Path(name).is_absolute() else filter(None, re.split(r"[\\/]", name)):
        alike = [p for p in path.glob("*") if spelling(p.name) == spelling(part)]
        path = alike[0] if len(alike) == 1 else path / part
    if not path.is_file():
        raise MienError(f"no file {name!r} in {videos}")
    return path.resolve()


def _span(row: str, cells: list[str], videos: Path) -> Span:
    name, start, end, label, person, face = cells
    if spelling(label) not in (*ANXIOUS, *CALM):
        raise MienError(f"unknown label {label!r}; want anxious or calm")
    if not person:
        raise MienError("no person; name one in every row")
    if not _FACE.fullmatch(face.lower()):
        raise MienError(
            f"unknown face {face!r}; want largest, left, right, or 1 to 9 from the left"
        )
    if (start_s := parse_seconds(start)) >= (end_s := parse_seconds(end)):
        raise MienError("its end is not after its start")
    anxious = spelling(label) in ANXIOUS
    return Span(row, _video(name, videos), start_s, end_s, anxious, spelling(person), face.lower())


def _refuse_overlaps(spans: list[Span]) -> None:
    """Two people may share a moment of a video, but not a face in it."""
    for owner in map(attrgetter, ("person", "face")):
        ordered = sorted(spans, key=lambda span: (span.video, owner(span), span.start_s))
        for first, second in itertools.pairwise(ordered):
            same = first.video == second.video and owner(first) == owner(second)
            if same and second.start_s < first.end_s:
                raise MienError(
                    f"{second.row}: overlaps {first.row.rpartition(': ')[2]}; shorten one, or for"
                    " two people give each a face"
                )


def check_coverage(spans: list[Span], table: Path) -> None:
    tense, calm = ({s.person for s in spans if s.anxious == anxious} for anxious in (True, False))
    if not (tense and calm):
        raise MienError(f"{table}: has no {'calm' if tense else 'anxious'} span; want both classes")
    if len(tense) < 2:
        raise MienError(
            f"{table}: only one person has anxious spans; want at least two, since the cascade is"
            " tested on people that it never saw"
        )
    if lacking := sorted(tense - calm):
        raise MienError(f"{table}: {lacking[0]} has no calm span; want one, for their baseline")


def read_spans(table: Path, videos: Path) -> list[Span]:
    with table.open("rb") as file:
        content = file.read(MAX_TABLE_BYTES + 1)
    if content.startswith(_WORKBOOKS):
        raise MienError(f"{table}: a workbook; save its sheet as CSV")
    if len(content) > MAX_TABLE_BYTES:
        raise MienError(f"{table}: larger than {MAX_TABLE_BYTES >> 20} MB; is it the right file?")
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    lines, spans = io.StringIO(str(text).removeprefix("\ufeff"), newline=""), []
    for line, cells in columns_in(
        lines, table, ("file", "start", "end", "label", "person"), ["face"]
    ):
        try:
            spans.append(_span(f"{table}: row {line}", cells, videos))
        except MienError as error:
            raise MienError(f"{table}: row {line}: {error}") from error
    _refuse_overlaps(spans)
    check_coverage(spans, table)
    return spans

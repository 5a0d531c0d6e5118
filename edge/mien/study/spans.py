"""What every table of spans says in a row: whose face, in which recording, from when to when."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from mien.analysis.choice import Side
from mien.analysis.expression.labels import spelling
from mien.common.errors import MienError
from mien.common.times import parse_seconds

# Of the faces counted from the left, the last that a table can name.
LAST_PLACE = 9
# People round a video's length up.
END_SLACK_S = 1.0
# A spreadsheet reads 1:30 as an hour and a half, which is far past the end of the video.
MISREAD_FACTOR = 10
MISREAD_FROM_S = 60.0
_FACES: dict[str, Side | int | None] = {
    "": None,
    **{side: side for side in get_args(Side)},
    **{str(place): place for place in range(1, LAST_PLACE + 1)},
}


@dataclass(frozen=True)
class TableSpan:
    """`face` is a side, a place counted from the left, or None for the only face in view.

    `end_s` is infinite for a span that lasts to the video's end.
    """

    table: Path
    line: int
    video: Path
    start_s: float
    end_s: float
    person: str
    face: Side | int | None

    @property
    def row(self) -> str:
        return f"{self.table}: row {self.line}"

    def covers(self, t: float) -> bool:
        return self.start_s <= t < self.end_s

    def refuse_if_past(self, length_s: float) -> None:
        """`length_s` is the video's."""
        with naming_the_row(self.table, self.line):
            refuse_if_past(self.start_s, self.end_s, self.video, length_s)


def refuse_if_past(start_s: float, end_s: float, video: Path, length_s: float) -> None:
    the_end = f"the end of {video.name} at {length_s:.1f} s"
    if length_s + END_SLACK_S < end_s < math.inf:
        fault = f"ends at {end_s:g} s, past {the_end}"
        if end_s > max(MISREAD_FROM_S, MISREAD_FACTOR * length_s):
            raise MienError(f"{fault}; has a spreadsheet taken minutes for hours?")
        raise MienError(f"{fault}; shorten it")
    if start_s >= length_s:
        raise MienError(f"starts at {start_s:g} s, past {the_end}")


@contextmanager
def naming_the_row(table: Path, line: int) -> Iterator[None]:
    try:
        yield
    except MienError as error:
        raise MienError(f"{table}: row {line}: {error}") from error


def parse_ends(start: str, end: str) -> tuple[float, float]:
    """An empty cell stands for the video's own start or end."""
    start_s = parse_seconds(start) if start else 0.0
    end_s = parse_seconds(end) if end else math.inf
    if start_s >= end_s:
        raise MienError("its end is not after its start")
    return start_s, end_s


def parse_face(face: str) -> Side | int | None:
    if spelling(face) not in _FACES:
        raise MienError(
            f"unknown face {face!r}; want largest, left, right, or 1 to {LAST_PLACE} from the left"
        )
    return _FACES[spelling(face)]


def refuse_overlaps(spans: Iterable[TableSpan]) -> None:
    """Two people may share a moment of a video, but not a face in it."""
    timelines: dict[object, list[TableSpan]] = defaultdict(list)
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

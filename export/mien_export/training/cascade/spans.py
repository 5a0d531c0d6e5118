"""A user's table of labelled spans: file, start, end, label, person, and which face."""

import re
from dataclasses import dataclass
from pathlib import Path

from mien.analysis.expression.labels import spelling
from mien.common.errors import MienError
from mien.common.table import read_typed_table
from mien.study.spans import TableSpan, naming_the_row, parse_ends, parse_face, refuse_overlaps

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


@dataclass(frozen=True)
class Span(TableSpan):
    anxious: bool


def read_spans(table: Path, videos: Path) -> list[Span]:
    spans = []
    for line, cells in read_typed_table(table, COLUMNS, ["face"]):
        with naming_the_row(table, line):
            spans.append(_span(table, line, cells, videos))
    refuse_overlaps(spans)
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


def _span(table: Path, line: int, cells: list[str], videos: Path) -> Span:
    name, start, end, label, person, face = cells
    if spelling(label) not in ANXIOUS | CALM:
        raise MienError(f"unknown label {label!r}; want anxious or calm")
    if not person:
        raise MienError("no person; name one in every row")
    start_s, end_s = parse_ends(start, end)
    return Span(
        table=table,
        line=line,
        video=_video(name, videos),
        start_s=start_s,
        end_s=end_s,
        anxious=spelling(label) in ANXIOUS,
        person=spelling(person),
        face=parse_face(face),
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

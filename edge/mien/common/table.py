"""A table's columns by name, from a file as a spreadsheet may have saved it."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mien.common.errors import MienError
from mien.common.limits import MAX_TYPED_TABLE_BYTES

MAX_LINES_ABOVE_THE_HEADER = 20
SEPARATORS = ",;\t|"
_SYNONYMS = (
    {"file", "filename", "file_name", "video", "recording"},
    {"start", "start_s", "start_time", "begin", "begin_time", "onset"},
    {"end", "end_s", "end_time", "stop", "offset"},
    {"person", "person_id", "participant", "participant_id", "subject", "subject_id"},
    {"baseline", "is_baseline"},
)
_UNIT = re.compile(r"[(\[](.*)[)\]]")
_TIME_COLUMNS = ("start", "end")
_SECONDS = re.compile(r"s|ss|secs?|seconds?")
# A number under such a heading would be taken for seconds.
_OTHER_TIME_UNIT = re.compile(
    r"ms|msecs?|millis(econds?)?|m|mm|mins?|minutes?|h|hh|hrs?|hours?|frames?|samples?"
)
# How .xlsx and .xls files begin.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Row(NamedTuple):
    line: int
    cells: list[str]


class _Header(NamedTuple):
    line: int
    separator: str
    headings: list[str]


def read_typed_table(
    path: Path, needed: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Row]:
    """`columns_in` a small file that a person made, in any of the usual encodings."""
    from charset_normalizer import from_bytes  # most commands read no table

    try:
        with path.open("rb") as file:
            content = file.read(MAX_TYPED_TABLE_BYTES + 1)
    except OSError as error:
        raise MienError(f"{path}: {error.strerror}") from error
    if content.startswith(_WORKBOOKS):
        raise MienError(f"{path}: a workbook; save its sheet as CSV")
    if len(content) > MAX_TYPED_TABLE_BYTES:
        raise MienError(
            f"{path}: larger than {MAX_TYPED_TABLE_BYTES >> 20} MB; is it the right file?"
        )
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    lines = io.StringIO(str(text).removeprefix("\ufeff"), newline="")
    return columns_in(lines, path, needed, optional)


def columns_in(
    lines: Iterator[str], path: Path, needed: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Row]:
    """Each row's cells in the order asked for. An absent cell is empty."""
    try:
        header = _find_header(path, lines, needed)
        yield from _rows(lines, path, header, needed, optional)
    except csv.Error as error:
        raise MienError(f"{path}: not a table ({error}); save it as CSV") from error


def _plain(heading: str) -> str:
    """So that "Start time (s)" is start_time."""
    without_unit = _UNIT.sub(" ", heading.lower())
    return "_".join(re.sub(r"[-_.?]", " ", without_unit).split())


def _places_of(name: str, headings: list[str]) -> list[int]:
    """Of the columns that are called so, or else by another word for it."""
    plain = [_plain(heading) for heading in headings]
    accepted = {name}
    if name not in plain:
        accepted = next((words for words in _SYNONYMS if name in words), accepted)
    return [place for place, word in enumerate(plain) if word in accepted]


def _find_header(path: Path, lines: Iterable[str], needed: Sequence[str]) -> _Header:
    """The first line that names the needed columns."""
    fewest_missing = needed
    for number, line in enumerate(itertools.islice(lines, MAX_LINES_ABOVE_THE_HEADER), start=1):
        for separator in SEPARATORS:
            headings = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            missing = [name for name in needed if not _places_of(name, headings)]
            if not missing:
                return _Header(number, separator, headings)
            fewest_missing = min(fewest_missing, missing, key=len)
    raise MienError(f"{path}: no column {fewest_missing[0]!r}; want {', '.join(needed)}")


def _place_of(name: str, header: _Header, path: Path) -> int | None:
    places = _places_of(name, header.headings)
    if not places:
        return None
    if len(places) > 1:
        raise MienError(f"{path}: two columns are called {name!r}; remove one")
    heading = header.headings[places[0]]
    if name in _TIME_COLUMNS and _names_another_unit(heading):
        raise MienError(f"{path}: column {heading!r}: want seconds, or minutes:seconds")
    return places[0]


def _holds_a_row(cell: str, separator: str, columns: int) -> bool:
    """A quote that was never closed takes the rows after it into its cell."""
    return any(len(line.split(separator)) >= columns for line in cell.splitlines()[1:])


def _names_another_unit(heading: str) -> bool:
    """The unit after the last colon counts, so (min:sec) is right, and (hh:mm) and (mm.ss) not."""
    unit = _UNIT.search(heading.lower())
    last_field = unit[1].rpartition(":")[2] if unit else ""
    for word in re.findall("[a-z]+", last_field):
        if _SECONDS.fullmatch(word):
            return False
        if _OTHER_TIME_UNIT.fullmatch(word):
            return True
    return False


def _rows(
    lines: Iterator[str],
    path: Path,
    header: _Header,
    needed: Sequence[str],
    optional: Sequence[str],
) -> Iterator[Row]:
    places = [_place_of(name, header, path) for name in [*needed, *optional]]
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    for row in reader:
        line = header.line + reader.line_num
        cells = [cell.strip() for cell in row]
        if any(cells[len(header.headings) :]):
            raise MienError(
                f"{path}: line {line} has more cells than the header;"
                f" put a value that holds {header.separator!r} in quotes"
            )
        if any(_holds_a_row(cell, header.separator, len(needed)) for cell in row):
            raise MienError(
                f"{path}: a cell that ends in line {line} holds other rows; close its quotes"
            )
        if any(cells):
            by_place: dict[int | None, str] = dict(enumerate(cells))
            yield Row(line, [by_place.get(place, "") for place in places])

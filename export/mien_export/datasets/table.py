"""A table's columns by name, from a file as a spreadsheet may have saved it."""

import bz2
import csv
import gzip
import itertools
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from mien.common.errors import MienError

MAX_LINES_ABOVE_THE_HEADER = 20
SEPARATORS = ",;\t|"
_ENCODING = "utf-8-sig"
_OPENERS: dict[str, Callable[..., IO[str]]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}
COMPRESSIONS = (*_OPENERS, ".zip")
_UNREADABLE = (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_ALSO_CALLED = {
    "file": ("filename", "file_name", "video"),
    "start": ("start_s", "start_time"),
    "end": ("end_s", "end_time"),
    "person": ("participant", "subject", "person_id"),
}


class Row(NamedTuple):
    line: int
    cells: list[str]


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def table_in(folder: Path, name: str) -> Path | None:
    """The file of this name, plain or compressed, in any letter case."""
    files = {path.name.lower(): path for path in folder.glob("*") if path.is_file()}
    for suffix in ("", *COMPRESSIONS):
        if name + suffix in files:
            return files[name + suffix]
    return None


@contextmanager
def _opened(path: Path) -> Iterator[IO[str]]:
    suffix = path.suffix.lower()
    if suffix != ".zip":
        with _OPENERS.get(suffix, open)(path, "rt", encoding=_ENCODING, newline="") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        members = zipfile.Path(archive).iterdir()
        tables = [member for member in members if member.name.lower().endswith(".csv")]
        if len(tables) != 1:
            raise MienError(f"{path}: want one .csv file in it")
        yield tables[0].open(encoding=_ENCODING, newline="")


def _plain(name: str) -> str:
    """So that "Start time (s)" is start."""
    without_unit = re.sub(r"[(\[].*[)\]]", " ", name.lower())
    plain = "_".join(re.sub(r"[-_]", " ", without_unit).split())
    return next((usual for usual, others in _ALSO_CALLED.items() if plain in others), plain)


def _find_header(path: Path, lines: Iterable[str], needed: Sequence[str]) -> _Header:
    """The first line that names the needed columns."""
    fewest_missing = needed
    for number, line in enumerate(itertools.islice(lines, MAX_LINES_ABOVE_THE_HEADER), start=1):
        for separator in SEPARATORS:
            names = [_plain(name) for name in next(csv.reader([line], delimiter=separator), [])]
            missing = [name for name in needed if name not in names]
            if not missing:
                return _Header(number, separator, names)
            fewest_missing = min(fewest_missing, missing, key=len)
    raise MienError(f"{path}: no column {fewest_missing[0]!r}; want {', '.join(needed)}")


def _rows(lines: Iterator[str], path: Path, header: _Header, wanted: list[str]) -> Iterator[Row]:
    for name in wanted:
        if header.names.count(name) > 1:
            raise MienError(f"{path}: two columns are called {name!r}; remove one")
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    for row in reader:
        line = header.line + reader.line_num
        cells = [cell.strip() for cell in row]
        if any(cells[len(header.names) :]):
            raise MienError(
                f"{path}: line {line} has more cells than the header;"
                f" put a value that holds {header.separator!r} in quotes"
            )
        if any(cells):
            by_name = dict(zip(header.names, cells, strict=False))
            yield Row(line, [by_name.get(name, "") for name in wanted])


def columns_in(
    lines: Iterator[str], path: Path, needed: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Row]:
    """Each row's cells in the order asked for. An absent cell is empty."""
    try:
        header = _find_header(path, lines, needed)
        yield from _rows(lines, path, header, [*needed, *optional])
    except csv.Error as error:
        raise MienError(f"{path}: not a table ({error}); save it as CSV") from error


def read_columns(path: Path, needed: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """`columns_in` a file of any size, plain or compressed."""
    try:
        with _opened(path) as file:
            yield from columns_in(file, path, needed, optional)
    except UnicodeDecodeError as error:
        raise MienError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from error
    except _UNREADABLE as error:
        raise MienError(f"{path}: cannot be read ({error}); copy it again") from error

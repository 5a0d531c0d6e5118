"""A table's columns by name, from a file as a spreadsheet may have saved it."""

import bz2
import csv
import gzip
import itertools
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from mien.common.errors import MienError

COMPRESSIONS = (".bz2", ".gz", ".xz", ".zip")
MAX_LINES_ABOVE_THE_HEADER = 20
_ALSO_CALLED = {
    **dict.fromkeys(("filename", "file_name", "video"), "file"),
    **dict.fromkeys(("start_s", "start_time"), "start"),
    **dict.fromkeys(("end_s", "end_time"), "end"),
    **dict.fromkeys(("participant", "subject", "person_id"), "person"),
}
Row = tuple[int, list[str]]
_UNREADABLE = (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def table_in(folder: Path, name: str) -> Path | None:
    """The file of this name, plain or compressed, in any letter case."""
    files = {path.name.lower(): path for path in folder.glob("*") if path.is_file()}
    return next((files[name + end] for end in ("", *COMPRESSIONS) if name + end in files), None)


def _open(path: Path, stack: ExitStack) -> IO[str]:
    if path.suffix.lower() == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = [m for m in zipfile.Path(archive).iterdir() if m.name.lower().endswith(".csv")]
        if len(members) != 1:
            raise MienError(f"{path}: want one .csv file in it")
        return members[0].open(encoding="utf-8-sig", newline="")
    opener = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}.get(path.suffix.lower(), open)
    file: IO[str] = opener(path, "rt", encoding="utf-8-sig", newline="")  # type: ignore[operator]
    return file


def _plain(name: str) -> str:
    """So that "Start time (s)" is start."""
    plain = "_".join(re.sub(r"[(\[].*[)\]]|[-_]", " ", name.lower()).split())
    return _ALSO_CALLED.get(plain, plain)


def _header(path: Path, lines: Iterable[str], needed: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line that names the needed columns: its number, its separator and its names."""
    fewest_missing = needed
    for number, line in enumerate(itertools.islice(lines, MAX_LINES_ABOVE_THE_HEADER), start=1):
        for separator in ",;\t|":
            names = [_plain(name) for name in next(csv.reader([line], delimiter=separator), [])]
            if not (missing := [name for name in needed if name not in names]):
                return number, separator, names
            fewest_missing = min(fewest_missing, missing, key=len)
    raise MienError(f"{path}: no column {fewest_missing[0]!r}; want {', '.join(needed)}")


def columns_in(
    lines: Iterator[str], path: Path, needed: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Row]:
    """Each row's line number and its cells in the order asked for. An absent cell is empty."""
    try:
        header_line, separator, names = _header(path, lines, needed)
        if twice := [name for name in (*needed, *optional) if names.count(name) > 1]:
            raise MienError(f"{path}: two columns are called {twice[0]!r}; remove one")
        places = [names.index(name) if name in names else -1 for name in (*needed, *optional)]
        for row in (reader := csv.reader(lines, delimiter=separator, skipinitialspace=True)):
            cells = dict(enumerate(cell.strip() for cell in row))
            if any(cell for place, cell in cells.items() if place >= len(names)):
                raise MienError(
                    f"{path}: line {header_line + reader.line_num} has more cells than the header;"
                    f" put a value that holds {separator!r} in quotes"
                )
            if any(cells.values()):
                yield header_line + reader.line_num, [cells.get(place, "") for place in places]
    except csv.Error as error:
        raise MienError(f"{path}: not a table ({error}); save it as CSV") from error


def read_columns(path: Path, needed: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """`columns_in` a file of any size, plain or compressed."""
    try:
        with ExitStack() as stack:
            yield from columns_in(stack.enter_context(_open(path, stack)), path, needed, optional)
    except UnicodeDecodeError as error:
        raise MienError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from error
    except _UNREADABLE as error:
        raise MienError(f"{path}: cannot be read ({error}); copy it again") from error

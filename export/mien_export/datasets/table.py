"""A data set's table, which may be large and compressed."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mien.common.errors import MienError
from mien.common.table import Row, columns_in

_ENCODING = "utf-8-sig"
_OPENERS: dict[str, Callable[..., IO[str]]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}
COMPRESSIONS = (*_OPENERS, ".zip")
_UNREADABLE = (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
# pandas writes 4.0 for 4, once a column has an empty cell.
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,9})(?:[.,]0)?")


def whole_number(cell: str) -> int | None:
    found = _WHOLE_NUMBER.fullmatch(cell)
    return int(found[1]) if found else None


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


def read_columns(path: Path, needed: Sequence[str]) -> Iterator[Row]:
    """`columns_in` a file of any size, plain or compressed."""
    try:
        with _opened(path) as file:
            yield from columns_in(file, path, needed)
    except UnicodeDecodeError as error:
        raise MienError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from error
    except _UNREADABLE as error:
        raise MienError(f"{path}: cannot be read ({error}); copy it again") from error

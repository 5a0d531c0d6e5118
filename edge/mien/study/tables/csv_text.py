"""Results as CSV that pandas, R and Excel all open as it is."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

Row = Mapping[str, object]

# Without it Excel takes UTF-8 for the system's code page. pandas and R pass over it.
BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ")
_TEXT_GUARD = "'"
_PATH_COLUMNS = ("source", "folder")


def as_unicode(text: str) -> str:
    """With escapes for the bytes of a file's name that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def csv_row(columns: Iterable[str], values: Row) -> str:
    """Without its line end. What is missing or None is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerow([_cell(name, values.get(name)) for name in columns])
    return text.getvalue().removesuffix("\r\n")


def csv_header(columns: Sequence[str]) -> str:
    return BYTE_ORDER_MARK + csv_row(columns, {name: name for name in columns})


def csv_table(columns: Sequence[str], rows: Iterable[Row]) -> str:
    lines = [csv_header(columns), *(csv_row(columns, row) for row in rows)]
    return "".join(f"{line}\n" for line in lines)


def _cell(column: str, value: object) -> object:
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, str):
        return value
    text = as_unicode(value)
    if not text.startswith(_FORMULA_STARTS):
        return text
    # A spreadsheet would run it as a formula. With ./ a path still names the same file.
    guard = "./" if column in _PATH_COLUMNS else _TEXT_GUARD
    return guard + text


def unguarded(cell: str) -> str:
    """A name as it was before it went into a table."""
    text = cell.removeprefix(_TEXT_GUARD)
    return text if text.startswith(_FORMULA_STARTS) else cell


def prefixed(prefix: str, values: Row | None) -> dict[str, object]:
    return {prefix + name: value for name, value in (values or {}).items()}

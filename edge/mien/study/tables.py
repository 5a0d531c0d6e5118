"""Results as CSV that pandas, R and Excel all open as it is."""

import csv
import io
from collections.abc import Iterable, Mapping

from mien.analysis.records.head import Head
from mien.analysis.records.observation import STATE_NAMES
from mien.analysis.records.result_json import (
    AnxietyJson,
    FaceJson,
    FileLine,
    GestureJson,
    QualityJson,
)

Row = Mapping[str, object]

# Without it Excel takes UTF-8 for the system's code page. pandas and R pass over it.
BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ")
_PATH_COLUMNS = ("source", "folder")
_BOX_COLUMNS = ("box_x", "box_y", "box_width", "box_height")


def as_unicode(text: str) -> str:
    """With escapes for the bytes of a file's name that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def csv_row(columns: Iterable[str], values: Row) -> str:
    """Without its line end. What is missing or None is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerow([_cell(name, values.get(name)) for name in columns])
    return text.getvalue().removesuffix("\r\n")


def csv_header(columns: list[str]) -> str:
    return BYTE_ORDER_MARK + csv_row(columns, {name: name for name in columns})


def _cell(column: str, value: object) -> object:
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, str):
        return value
    text = as_unicode(value)
    if not text.startswith(_FORMULA_STARTS):
        return text
    # A spreadsheet would run it as a formula. With ./ a path still names the same file.
    guard = "./" if column in _PATH_COLUMNS else "'"
    return guard + text


def prefixed(prefix: str, values: Row | None) -> dict[str, object]:
    return {prefix + name: value for name, value in (values or {}).items()}


class FrameTable:
    """frames.csv: a row for each face, or one with empty cells for a frame with none."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self._columns = [
            *("source", "frame", "t", "width", "height", "track"),
            *_BOX_COLUMNS,
            "expression",
            *(f"score_{label}" for label in labels),
            *(f"head_{name}" for name in Head._fields),
            *STATE_NAMES,
            *GestureJson.__annotations__,
            *(f"anxiety_{name}" for name in AnxietyJson.__annotations__),
            *(f"quality_{name}" for name in QualityJson.__annotations__),
        ]
        self.header = csv_header(self._columns)

    def rows(self, line: FileLine) -> list[str]:
        width, height = line["size"]
        frame = {**line, "width": width, "height": height}
        if not line["faces"]:
            return [csv_row(self._columns, frame)]
        return [csv_row(self._columns, frame | _face_cells(face)) for face in line["faces"]]


def _face_cells(face: FaceJson) -> dict[str, object]:
    cells: dict[str, object] = {"track": face["track"]}
    cells |= dict(zip(_BOX_COLUMNS, face["box"], strict=True))
    if face["expression"]:
        cells["expression"] = face["expression"]["label"]
        cells |= prefixed("score_", face["expression"]["scores"])
    cells |= prefixed("head_", face["head"])
    cells |= face["states"] or {}
    cells |= face["gesture"] or {}
    cells |= prefixed("quality_", face["quality"])
    cells |= prefixed("anxiety_", face["anxiety"])
    return cells

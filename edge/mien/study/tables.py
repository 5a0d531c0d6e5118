"""Results as CSV that pandas, R and Excel all open as it is."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping

from mien.analysis.records.head import Head
from mien.analysis.records.observation import STATE_NAMES
from mien.analysis.records.result_json import FileLine

# Without it Excel takes UTF-8 for the system's code page. pandas and R pass over it.
BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ")
_BOX = ("box_x", "box_y", "box_width", "box_height")


def _cell(column: str, value: object) -> object:
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, str):
        return value
    text = value.encode(errors="backslashreplace").decode()
    # A spreadsheet would run it as a formula. With ./ a path still names the same file.
    guard = "./" if column in ("source", "folder") else "'"
    return guard + text if text.startswith(_FORMULA_STARTS) else text


def csv_row(columns: Iterable[str], values: Mapping[str, object]) -> str:
    """Without its line end. What is missing or None is an empty cell."""
    csv.writer(text := io.StringIO()).writerow(_cell(name, values.get(name)) for name in columns)
    return text.getvalue().removesuffix("\r\n")


def csv_header(columns: list[str]) -> str:
    return BYTE_ORDER_MARK + csv_row(columns, dict(zip(columns, columns, strict=True)))


def frame_columns(labels: tuple[str, ...]) -> list[str]:
    return [
        *("source", "frame", "t", "width", "height", "track", *_BOX),
        *("expression", *(f"score_{label}" for label in labels)),
        *(f"head_{name}" for name in Head._fields),
        *(*STATE_NAMES, "hand_at_face", "restless"),
        *("anxiety_status", "anxiety_score", "anxiety_code", "anxiety_reason"),
    ]


def _prefixed(prefix: str, values: Mapping[str, object] | None) -> dict[str, object]:
    return {prefix + name: value for name, value in (values or {}).items()}


def frame_rows(columns: list[str], line: FileLine) -> Iterator[str]:
    """One for each face, or one with empty cells for a frame with none."""
    frame = {**line, "width": line["size"][0], "height": line["size"][1]}
    if not line["faces"]:
        yield csv_row(columns, frame)
    for face in line["faces"]:
        expression = face["expression"]
        values = {
            "track": face["track"],
            **dict(zip(_BOX, face["box"], strict=True)),
            "expression": expression["label"] if expression else None,
            **_prefixed("score_", expression["scores"] if expression else None),
            **_prefixed("head_", face["head"]),
            **_prefixed("", face["states"]),
            **_prefixed("", face["gesture"]),
            **_prefixed("anxiety_", face["anxiety"]),
        }
        yield csv_row(columns, frame | values)

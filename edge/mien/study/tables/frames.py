"""The table of frames: a row for each face, or one with empty cells for a frame with none."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np

from mien.analysis.records.result_json import FaceJson
from mien.common.arrays import Floats
from mien.common.extras import needing_extra
from mien.study.measures.coverage import is_usable
from mien.study.recording import Step
from mien.study.settings import Settings
from mien.study.tables.columns import frame_columns, names_of
from mien.study.tables.csv_text import Row, csv_header, csv_row, prefixed
from mien.study.tables.wide import WIDE_TYPE

WriteStep = Callable[[Step], None]
OpenTable = Callable[["FrameTable", Path], AbstractContextManager[WriteStep]]
_BOX_COLUMNS = ("box_x", "box_y", "box_width", "box_height")


class FrameTable:
    """The `wide` columns come after the other `columns`."""

    def __init__(self, settings: Settings) -> None:
        self.columns = frame_columns(settings.labels)
        self.wide = settings.wide_columns
        self._names = names_of(self.columns)
        self._no_face = np.full(len(self.wide.names), np.nan, WIDE_TYPE)
        self.header = csv_header(self._names + self.wide.names)

    def rows(self, step: Step) -> list[tuple[Row, Floats]]:
        """Each row's cells by name, and its wide values."""
        line = step.line
        width, height = line["size"]
        frame = {**line, "width": width, "height": height, "usable": False}
        if not line["faces"]:
            return [(frame, self._no_face)]
        faces = zip(line["faces"], step.wide, strict=True)
        return [(frame | face_cells(face), wide) for face, wide in faces]

    def csv_lines(self, step: Step) -> list[str]:
        return [
            csv_row(self._names, cells) + self.wide.csv_cells(wide)
            for cells, wide in self.rows(step)
        ]


@contextmanager
def writing_csv(table: FrameTable, path: Path) -> Iterator[WriteStep]:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(table.header + "\n")
        yield lambda step: file.writelines(line + "\n" for line in table.csv_lines(step))


def frame_writer(*, parquet: bool) -> OpenTable:
    if not parquet:
        return writing_csv
    with needing_extra("study", "--parquet"):
        from mien.study.tables.parquet import writing_parquet

    return writing_parquet


def face_cells(face: FaceJson) -> dict[str, object]:
    cells: dict[str, object] = {"track": face["track"], "usable": is_usable(face)}
    cells |= dict(zip(_BOX_COLUMNS, face["box"], strict=True))
    if face["expression"]:
        cells["expression"] = face["expression"]["label"]
        cells |= prefixed("score_", face["expression"]["scores"])
    cells |= prefixed("head_", face["head"])
    cells |= face["states"] or {}
    cells |= face["gesture"] or {}
    cells |= prefixed("quality_", face["quality"])
    cells |= prefixed("anxiety_", face["anxiety"])
    cells |= prefixed("gaze_", face.get("gaze"))
    cells |= face.get("lengths") or {}
    return cells

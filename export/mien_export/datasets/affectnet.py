"""AffectNet's lists of files, in either of the layouts that its authors hand out."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mien.analysis.expression.labels import EXPRESSIONS
from mien.common.errors import MienError
from mien_export.datasets.folders import Splits
from mien_export.datasets.listing import Listed
from mien_export.datasets.table import read_columns, table_in

MOST_A_CLASS = 15_000
# 8 to 10 are "none", "uncertain" and "no face".
NUMBERS = ("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt")
_KNOWN = {str(number) for number in range(11)}
_BOX_COLUMNS = ("face_x", "face_y", "face_width", "face_height")
_IMAGES, _LISTS = "Manually_Annotated_Images", "Manually_Annotated_file_lists"


def _label(number: str, classes: int, where: str) -> int | None:
    if number not in _KNOWN:
        raise MienError(f"{where}: unknown expression {number!r}; want 0 to 10")
    return EXPRESSIONS.index(NUMBERS[int(number)]) if int(number) < classes else None


def _from_table(table: Path, images: Path, classes: int) -> Iterator[Listed]:
    rows = read_columns(table, ("subdirectory_filepath", "expression", *_BOX_COLUMNS))
    for line, (name, number, *box) in rows:
        label = _label(number, classes, f"{table}: line {line}")
        # A few of its rows have NULL for a box.
        if label is not None and all(cell.removeprefix("-").isdecimal() for cell in box):
            x, y, width, height = map(int, box)
            yield Listed(images / name, label, (x, y, width, height))


def _from_arrays(folder: Path, classes: int) -> Iterator[Listed]:
    for path in sorted(folder.glob("annotations/*_exp.npy")):
        try:
            number = str(np.load(path).item())
        except (ValueError, EOFError) as error:
            raise MienError(f"{path}: damaged; unpack it again") from error
        if (label := _label(number, classes, str(path))) is not None:
            yield Listed(folder / "images" / path.name.replace("_exp.npy", ".jpg"), label)


def list_affectnet(root: Path, classes: int) -> Splits:
    """Its test set is not public, so figures are from its validation set."""
    if (root / "train_set").is_dir():
        train, validation = (
            _from_arrays(root / name, classes) for name in ("train_set", "val_set")
        )
        return [*train], [*validation], []
    lists = root / _LISTS if (root / _LISTS).is_dir() else root
    tables = [table_in(lists, name) for name in ("training.csv", "validation.csv")]
    if not (tables[0] and tables[1] and (root / _IMAGES).is_dir()):
        raise MienError(
            f"{root}: want AffectNet's train_set and val_set in it, or {_IMAGES} with training.csv"
            " and validation.csv"
        )
    images = root / _IMAGES
    return (
        [*_from_table(tables[0], images, classes)],
        [*_from_table(tables[1], images, classes)],
        [],
    )

"""AffectNet's lists of files, in either of the layouts that its authors hand out."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mien.analysis.expression.labels import EXPRESSIONS
from mien.common.errors import MienError
from mien_export.datasets.listing import FaceBox, Listed, Splits
from mien_export.datasets.table import read_columns, table_in, whole_number

MOST_A_CLASS = 15_000
# Its download holds a broken image. Many more mean that the unpacking failed.
DAMAGED_SHARE = 0.01
NUMBERS = ("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt")
# 8 to 10 are "none", "uncertain" and "no face".
_KNOWN_NUMBERS = range(11)
_BOX_COLUMNS = ("face_x", "face_y", "face_width", "face_height")
# What a few rows have for a box, and what pandas makes of that.
_NO_BOX = {"NULL", ""}
_IMAGES = "Manually_Annotated_Images"
_LISTS = "Manually_Annotated_file_lists"


def _label(cell: str, classes: int, where: str) -> int | None:
    """None for an expression beyond the first `classes`."""
    number = whole_number(cell)
    if number is None or number not in _KNOWN_NUMBERS:
        raise MienError(f"{where}: unknown expression {cell!r}; want 0 to 10")
    return EXPRESSIONS.index(NUMBERS[number]) if number < classes else None


def _box(cells: list[str], where: str) -> FaceBox | None:
    if _NO_BOX.intersection(cells):
        return None
    numbers = [number for cell in cells if (number := whole_number(cell)) is not None]
    if len(numbers) < len(cells):
        raise MienError(f"{where}: want plain whole numbers in {', '.join(_BOX_COLUMNS)}")
    return FaceBox(*numbers)


def _from_table(table: Path, images: Path, classes: int) -> Iterator[Listed]:
    rows = read_columns(table, ("subdirectory_filepath", "expression", *_BOX_COLUMNS))
    for line, (name, expression, *box_cells) in rows:
        where = f"{table}: line {line}"
        label = _label(expression, classes, where)
        box = _box(box_cells, where)
        if label is not None and box:
            yield Listed(images / name, label, box)


def _from_arrays(folder: Path, classes: int) -> Iterator[Listed]:
    for path in sorted(folder.glob("annotations/*_exp.npy")):
        try:
            number = str(np.load(path).item())
        except (ValueError, EOFError) as error:
            raise MienError(f"{path}: damaged; unpack it again") from error
        label = _label(number, classes, str(path))
        if label is not None:
            yield Listed(folder / "images" / path.name.replace("_exp.npy", ".jpg"), label)


def list_affectnet(root: Path, classes: int) -> Splits:
    """Its test set is not public, so figures are from its validation set."""
    if (root / "train_set").is_dir():
        return Splits(
            train=list(_from_arrays(root / "train_set", classes)),
            validation=list(_from_arrays(root / "val_set", classes)),
            test=[],
        )
    lists = root / _LISTS if (root / _LISTS).is_dir() else root
    train_table = table_in(lists, "training.csv")
    validation_table = table_in(lists, "validation.csv")
    images = root / _IMAGES
    if train_table is None or validation_table is None or not images.is_dir():
        raise MienError(
            f"{root}: want AffectNet's train_set and val_set in it, or {_IMAGES} with training.csv"
            " and validation.csv"
        )
    return Splits(
        train=list(_from_table(train_table, images, classes)),
        validation=list(_from_table(validation_table, images, classes)),
        test=[],
    )

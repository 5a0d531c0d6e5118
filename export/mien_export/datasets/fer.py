"""FER2013's faces from its CSV file, with its own labels or with FER+'s votes."""

from pathlib import Path

import numpy as np

from mien.analysis.expression.labels import EXPRESSIONS
from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Ints, Pixels
from mien.common.errors import MienError
from mien_export.datasets.faces import Dataset, Faces
from mien_export.datasets.table import read_columns, table_in

PICTURES, VOTES = "fer2013.csv", "fer2013new.csv"
FER2013_NUMBERS = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
FER2013_LABELS = EXPRESSIONS[:7]
_VOTE_COLUMNS = (*EXPRESSIONS, "unknown", "nf")
_USAGES = ("training", "publictest", "privatetest")
_LABEL_OF_NUMBER = {str(i): EXPRESSIONS.index(name) for i, name in enumerate(FER2013_NUMBERS)}


def _read_pictures(path: Path) -> tuple[Pixels, Ints, Ints]:
    """Every row's crop, label and split."""
    crops, labels, splits = [], [], []
    for line, (emotion, usage, pixels) in read_columns(path, ("emotion", "usage", "pixels")):
        try:
            crops.append(np.loadtxt([pixels or "-"], np.uint8).reshape(FER_PX, FER_PX))
        except ValueError as error:
            raise MienError(
                f"{path}: line {line}: want {FER_PX**2} pixels from 0 to 255; is it cut short?"
            ) from error
        if emotion not in _LABEL_OF_NUMBER:
            raise MienError(f"{path}: line {line}: unknown emotion {emotion!r}; want 0 to 6")
        if usage.lower() not in _USAGES:
            raise MienError(
                f"{path}: line {line}: unknown usage {usage!r}; want Training, PublicTest or"
                " PrivateTest"
            )
        labels.append(_LABEL_OF_NUMBER[emotion])
        splits.append(_USAGES.index(usage.lower()))
    if not crops:
        raise MienError(f"{path}: has no rows")
    return np.array(crops), np.array(labels), np.array(splits)


def _read_votes(path: Path) -> Ints:
    """Less those that one annotator alone cast, which FER+ treats as noise."""
    rows = []
    for line, cells in read_columns(path, _VOTE_COLUMNS):
        if not all(cell.isdecimal() and len(cell) < 4 for cell in cells):
            raise MienError(f"{path}: line {line}: want a count of votes in each column")
        rows.append([int(cell) for cell in cells])
    votes = np.array(rows).reshape(-1, len(_VOTE_COLUMNS))
    return np.where(votes > 1, votes, 0)


def read_fer2013(pictures: Path) -> Dataset:
    crops, labels, splits = _read_pictures(pictures)
    faces = Faces.labelled(crops, labels, len(FER2013_LABELS))
    return Dataset(FER2013_LABELS, *(faces.select(splits == split) for split in range(3)))


def read_fer_plus(pictures: Path) -> Dataset:
    """A face has a majority, by FER+'s own rule, if one expression holds over half of its votes."""
    if not (votes_path := table_in(pictures.parent, VOTES)):
        raise MienError(
            f"{pictures.parent}: want FER+'s {VOTES} beside {pictures.name};"
            ' for FER2013\'s own labels, set data.kind = "fer2013"'
        )
    votes, (crops, _, splits) = _read_votes(votes_path), _read_pictures(pictures)
    if len(crops) != len(votes):  # the files share no key
        raise MienError(
            f"{votes_path} has {len(votes)} rows and {pictures.name} {len(crops)};"
            " they must match row for row"
        )
    named, total = votes[:, : len(EXPRESSIONS)].astype(np.float32), votes.sum(axis=1)
    shares = named / np.maximum(named.sum(axis=1, keepdims=True), 1)
    faces = Faces(crops, shares, 2 * named.max(axis=1) > total)
    # Training also learns from faces that most saw as some expression, but not as the same one.
    train = faces.select((splits == 0) & (2 * named.sum(axis=1) > total))
    return Dataset(
        EXPRESSIONS, train, *(faces.select((splits == s) & faces.agreed) for s in (1, 2))
    )

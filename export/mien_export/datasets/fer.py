"""FER2013's faces from its CSV file, with its own labels or with FER+'s votes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mien.analysis.expression.labels import EXPRESSIONS
from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Ints, Pixels
from mien.common.errors import MienError
from mien_export.datasets.faces import Dataset, Faces
from mien_export.datasets.table import read_columns, table_in, whole_number

PICTURES = "fer2013.csv"
VOTES = "fer2013new.csv"
FER2013_NUMBERS = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
FER2013_LABELS = EXPRESSIONS[:7]
# "nf" is "not a face".
_VOTE_COLUMNS = (*EXPRESSIONS, "unknown", "nf")
_COUNTS_OF_VOTES = range(1000)
# The file's names for the splits.
_TRAIN = "training"
_VALIDATION = "publictest"
_TEST = "privatetest"
_LABEL_OF_NUMBER = dict(enumerate(map(EXPRESSIONS.index, FER2013_NUMBERS)))


class _Rows(NamedTuple):
    crops: Pixels
    labels: Ints
    usages: NDArray[np.str_]


def _crop_from(pixels: str, where: str) -> Pixels:
    try:
        # Of an empty cell, NumPy would only warn.
        return np.loadtxt([pixels or "-"], np.uint8).reshape(FER_PX, FER_PX)
    except ValueError as error:
        raise MienError(
            f"{where}: want {FER_PX**2} pixels from 0 to 255; is it cut short?"
        ) from error


def _read_pictures(path: Path) -> _Rows:
    crops = []
    labels = []
    usages = []
    for line, (emotion, usage, pixels) in read_columns(path, ("emotion", "usage", "pixels")):
        where = f"{path}: line {line}"
        crops.append(_crop_from(pixels, where))
        number = whole_number(emotion)
        if number is None or number not in _LABEL_OF_NUMBER:
            raise MienError(f"{where}: unknown emotion {emotion!r}; want 0 to 6")
        if usage.lower() not in (_TRAIN, _VALIDATION, _TEST):
            raise MienError(
                f"{where}: unknown usage {usage!r}; want Training, PublicTest or PrivateTest"
            )
        labels.append(_LABEL_OF_NUMBER[number])
        usages.append(usage.lower())
    if not crops:
        raise MienError(f"{path}: has no rows")
    return _Rows(np.array(crops), np.array(labels), np.array(usages))


def _read_votes(path: Path) -> Ints:
    """Less those that one annotator alone cast, which FER+ treats as noise."""
    rows = []
    for line, cells in read_columns(path, _VOTE_COLUMNS):
        counts = [whole_number(cell) for cell in cells]
        if not all(count in _COUNTS_OF_VOTES for count in counts):
            raise MienError(f"{path}: line {line}: want a count of votes in each column")
        rows.append(counts)
    votes = np.array(rows).reshape(-1, len(_VOTE_COLUMNS))
    return np.where(votes > 1, votes, 0)


def read_fer2013(pictures: Path) -> Dataset:
    rows = _read_pictures(pictures)
    faces = Faces.labelled(rows.crops, rows.labels, len(FER2013_LABELS))
    return Dataset(
        FER2013_LABELS,
        train=faces.select(rows.usages == _TRAIN),
        validation=faces.select(rows.usages == _VALIDATION),
        test=faces.select(rows.usages == _TEST),
    )


def read_fer_plus(pictures: Path) -> Dataset:
    """A face has a majority, by FER+'s own rule, if one expression holds over half of its votes."""
    votes_path = table_in(pictures.parent, VOTES)
    if votes_path is None:
        raise MienError(
            f"{pictures.parent}: want FER+'s {VOTES} beside {pictures.name};"
            ' for FER2013\'s own labels, set data.kind = "fer2013"'
        )
    votes = _read_votes(votes_path)
    rows = _read_pictures(pictures)
    if len(rows.crops) != len(votes):  # the files share no key
        raise MienError(
            f"{votes_path} has {len(votes)} rows and {pictures.name} {len(rows.crops)};"
            " they must match row for row"
        )
    for_expressions = votes[:, : len(EXPRESSIONS)].astype(np.float32)
    half_of_all = votes.sum(axis=1) / 2
    shares = for_expressions / np.maximum(for_expressions.sum(axis=1, keepdims=True), 1)
    faces = Faces(rows.crops, shares, agreed=for_expressions.max(axis=1) > half_of_all)
    # Training also learns from faces that most saw as some expression, but not as the same one.
    shows_an_expression = for_expressions.sum(axis=1) > half_of_all
    return Dataset(
        EXPRESSIONS,
        train=faces.select((rows.usages == _TRAIN) & shows_an_expression),
        validation=faces.select((rows.usages == _VALIDATION) & faces.agreed),
        test=faces.select((rows.usages == _TEST) & faces.agreed),
    )

"""FairFace's everyday photos. Odd numbers may be trained on; even numbers are for measuring."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mien.capture.files import read_frames
from mien.common.arrays import Pixels
from mien_export.datasets.table import read_columns

FOLDER = "fairface"
# Of a photo's side. The detector misses a face that fills its picture.
BORDER_SHARE = 0.25


@dataclass(frozen=True)
class Photo:
    """`age`, `gender` and `race` are FairFace's own labels."""

    path: Path
    age: str
    gender: str
    race: str

    @property
    def is_for_training(self) -> bool:
        return self.path.stem.endswith(tuple("13579"))


def read_fairface(data: Path | None) -> list[Photo]:
    """None, if `data` does not have them."""
    if data is None or not (data / FOLDER).is_dir():
        return []
    rows = read_columns(data / FOLDER / "labels.csv", ("file", "age", "gender", "race"))
    return [Photo(data / FOLDER / name, age, gender, race) for _, (name, age, gender, race) in rows]


def with_border(path: Path) -> Pixels:
    picture = next(read_frames(path)).pixels_bgr
    border_px = round(BORDER_SHARE * min(picture.shape[:2]))
    sides = (border_px, border_px, border_px, border_px)
    return np.asarray(cv2.copyMakeBorder(picture, *sides, cv2.BORDER_REPLICATE), np.uint8)

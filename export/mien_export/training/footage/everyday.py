"""FairFace's photos as observations: as they are, in made-up rooms, and partly covered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from tqdm import tqdm

from mien.analysis.expression.features import Features
from mien.analysis.records.frames import SeenFrame
from mien.analysis.records.observation import Observation
from mien.common.arrays import Pixels
from mien_export.common.cache import file_hash
from mien_export.datasets.fairface import Photo, with_border
from mien_export.training.footage.recorder import Recorder
from mien_export.training.footage.staging import first_box, random_staging

# Makes a face about as wide as RAVDESS's, which is what the made-up rooms are for.
SCALE = 0.7
STAGED_COPIES = 2


@dataclass(frozen=True, eq=False)
class EverydayFace:
    """The copies of one photo have the same `number`."""

    number: int
    observation: Observation


def record_photos(photos: Sequence[Photo], recorder: Recorder) -> list[list[SeenFrame]]:
    """A frame for each photo as it is; and then the same for each staged copy."""
    key = [file_hash(photo.path) for photo in photos]
    plain = recorder.photos((key, "plain"), lambda: _pictures(photos))
    staged = [
        recorder.photos((key, "staged", copy), partial(_staged, photos, plain, copy))
        for copy in range(STAGED_COPIES)
    ]
    return [plain, *staged]


def observe_photos(
    photos: Sequence[Photo], features: Features, recorder: Recorder
) -> list[EverydayFace]:
    faces = []
    for frames in record_photos(photos, recorder):
        for number, frame in enumerate(recorder.observe(frames, features)):
            if frame.faces and frame.faces[0].observation:
                faces.append(EverydayFace(number, frame.faces[0].observation))
    return faces


def _pictures(photos: Sequence[Photo]) -> Iterator[Pixels]:
    for photo in tqdm(photos, "filming photos", leave=False, disable=None, delay=2):
        picture = with_border(photo.path)
        smaller = cv2.resize(picture, None, fx=SCALE, fy=SCALE, interpolation=cv2.INTER_AREA)
        yield np.asarray(smaller, np.uint8)


def _staged(photos: Sequence[Photo], plain: list[SeenFrame], copy: int) -> Iterator[Pixels]:
    rng = np.random.default_rng(copy)
    for number, (picture, frame) in enumerate(zip(_pictures(photos), plain, strict=True)):
        yield random_staging(number + copy, rng).film(picture, first_box(frame), rng)

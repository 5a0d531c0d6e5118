"""Trains mien's face/eyes.tflite, in about ten minutes on one core.

Run it as `python -m mien_export.assets.eye_model DATA_FOLDER`.
"""

import itertools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from mien.analysis.face.learnt import EYES_PATH
from mien.analysis.face.mesh import Mesh, MeshFitter
from mien.analysis.imaging.region import Region
from mien.analysis.observing.pictures import as_bgr
from mien.capture.files import read_frames
from mien.common.arrays import Pixels
from mien_export.assets.actors import meshes_in, training_clips
from mien_export.assets.eye_model.fit import make_eye_model
from mien_export.datasets.fairface import read_fairface
from mien_export.datasets.fer import PICTURES, read_fer2013

# FairFace has the only sharp eyes, and few of them. The teacher errs anew at each size and in the
# mirror, so the network does not learn its errors by heart.
FAIRFACE_SIZES_PX = (224, 192, 160, 112)
# Where the mesh model should look in a tight picture of a face, in shares of its side.
_FACE_Y = 0.54
_VIEW_SIDE = 1.35

_Faces = Iterator[tuple[Pixels, Mesh]]


def _fer_pictures(data: Path) -> Iterator[Pixels]:
    fer = read_fer2013(next((data / "fer").glob(f"{PICTURES}*")))
    return map(as_bgr, fer.train.crops)


def _fairface_pictures(data: Path) -> Iterator[Pixels]:
    for photo in read_fairface(data):
        if photo.is_for_training:
            picture = next(read_frames(photo.path)).pixels_bgr
            for size_px in FAIRFACE_SIZES_PX:
                picture = np.fliplr(picture)
                small = cv2.resize(picture, (size_px, size_px), interpolation=cv2.INTER_AREA)
                yield np.asarray(small, np.uint8)


def _faces_in(tight_pictures: Iterable[Pixels]) -> _Faces:
    fit_mesh = MeshFitter()
    for picture in tight_pictures:
        side_px = len(picture)
        mesh = fit_mesh(picture, Region(side_px / 2, _FACE_Y * side_px, _VIEW_SIDE * side_px))
        if mesh:
            yield picture, mesh


def _actors(data: Path) -> _Faces:
    fit_mesh = MeshFitter()
    for clip in training_clips(data / "ravdess"):
        for frame, mesh in meshes_in(clip, fit_mesh):
            yield frame.pixels_bgr, mesh


def training_faces(data: Path) -> _Faces:
    """From FER's training split, FairFace's odd numbers, and the actors who are not held out."""
    yield from _faces_in(itertools.chain(_fer_pictures(data), _fairface_pictures(data)))
    yield from _actors(data)


if __name__ == "__main__":
    EYES_PATH.write_bytes(make_eye_model(training_faces(Path(sys.argv[1]))))

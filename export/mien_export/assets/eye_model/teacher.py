"""Google's iris model, which teaches the eye network. It takes thirty times as long."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mien.analysis.face.eyes import MARGIN, eye_regions
from mien.analysis.face.mesh import Mesh
from mien.analysis.face.model_files import GOOGLES_IRIS
from mien.analysis.imaging.inference import Model
from mien.analysis.imaging.region import Region
from mien.common.arrays import Floats, Pixels

PATCH_PX = 64
# The iris model's patch, in widths of the eye.
TEACHER_MARGIN = 2.3
# Points of the contour that it gives.
_OUTER_CORNER = 0
_INNER_CORNER = 8
_LOWER_LID = slice(3, 6)
_UPPER_LID = slice(11, 14)


@dataclass(frozen=True, eq=False)
class LabelledEyes:
    """`grey` is (eyes, PATCH_PX, PATCH_PX). `answers` is (eyes, 3), in widths of the eye."""

    grey: Pixels
    answers: Floats


class Teacher:
    def __init__(self) -> None:
        self._model = Model(GOOGLES_IRIS.checked_path())

    def __call__(self, frame: Pixels, eye: Region) -> tuple[Pixels, Floats]:
        """The grey patch of one eye, and what the eye network should say of it."""
        wider = replace(eye, side=eye.side * TEACHER_MARGIN / MARGIN)
        patch = wider.cut(frame, PATCH_PX, max_oversampling=2)
        contour, iris = self._model.on_picture(patch)
        contour = contour.reshape(-1, 3)
        opening = (contour[_LOWER_LID, 1] - contour[_UPPER_LID, 1]).mean()
        eye_centre = (contour[_OUTER_CORNER] + contour[_INNER_CORNER]) / 2
        outward, up, _ = eye_centre - iris[:3]
        grey = np.asarray(cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY), np.uint8)
        return grey, np.array([opening, outward, up]) * (TEACHER_MARGIN / PATCH_PX)


def label_eyes(faces: Iterable[tuple[Pixels, Mesh]]) -> LabelledEyes:
    teach = Teacher()
    taught = [teach(frame, eye) for frame, mesh in faces for eye in eye_regions(mesh)]
    patches, answers = zip(*taught, strict=True)
    return LabelledEyes(np.array(patches), np.array(answers, np.float32))

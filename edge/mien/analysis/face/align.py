"""Cutting a camera's face out the way that FER's faces are cut."""

import math

import cv2
import numpy as np

from mien.analysis.face import mesh as landmarks
from mien.analysis.face.mesh import Mesh
from mien.analysis.imaging.crop import FER_PX, CropFormat
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels

# Where FER's faces have their eyes and mouth on average, as x + iy from the crop's centre.
_TEMPLATE = np.array([-8.95 - 5.3j, 8.95 - 5.3j, 13.6j])
_CORNERS = np.array(
    [
        [landmarks.LEFT_EYE_OUTER, landmarks.LEFT_EYE_INNER],
        [landmarks.RIGHT_EYE_INNER, landmarks.RIGHT_EYE_OUTER],
        [landmarks.LEFT_MOUTH_CORNER, landmarks.RIGHT_MOUTH_CORNER],
    ]
)
_FIT = np.linalg.pinv(np.column_stack([_TEMPLATE, np.ones(3)]).repeat(2, axis=0))
_XY_AS_COMPLEX = np.array([1, 1j, 0])
MAX_OVERSAMPLING = 6


def aligned_crop(frame: Pixels, mesh: Mesh, crop_format: CropFormat) -> Pixels:
    """By the least-squares shift, turn and scale onto the template."""
    stretch, centre = (
        _FIT @ (mesh.points.take(_CORNERS.ravel(), axis=0) @ _XY_AS_COMPLEX)
    ).tolist()
    angle_rad = math.atan2(stretch.imag, stretch.real)
    region = Region(centre.real, centre.imag, FER_PX * abs(stretch), angle_rad)
    cut = region.cut if crop_format.colour else region.cut_grey
    return cut(frame, crop_format.size_px, MAX_OVERSAMPLING)


def whole_crop(picture: Pixels, crop_format: CropFormat) -> Pixels:
    """The crop of a picture that is already one face and nothing else."""
    size = crop_format.size_px
    way = cv2.INTER_AREA if min(picture.shape[:2]) >= size else cv2.INTER_LINEAR
    resized = cv2.resize(picture, (size, size), interpolation=way)
    return np.asarray(
        resized if crop_format.colour else cv2.cvtColor(resized, cv2.COLOR_BGR2GRAY), np.uint8
    )

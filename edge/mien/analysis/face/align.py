"""Cutting a camera's face out the way that FER's faces are cut."""

import math

import cv2
import numpy as np

from mien.analysis.face import mesh as landmarks
from mien.analysis.face.mesh import Mesh
from mien.analysis.imaging.crop import FER_PX, CropFormat
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels

MAX_OVERSAMPLING = 6

# Points of a picture are complex numbers here, x + iy, so that one product both turns and scales.
_XY_AS_COMPLEX = np.array([1, 1j, 0])
# Where FER's faces have their eyes and mouth on average, in pixels from the crop's centre.
_LEFT_EYE = -8.95 - 5.3j
_RIGHT_EYE = 8.95 - 5.3j
_MOUTH = 13.6j
# Both corners of an eye or the mouth aim at its middle.
_TEMPLATE = {
    landmarks.LEFT_EYE_OUTER: _LEFT_EYE,
    landmarks.LEFT_EYE_INNER: _LEFT_EYE,
    landmarks.RIGHT_EYE_INNER: _RIGHT_EYE,
    landmarks.RIGHT_EYE_OUTER: _RIGHT_EYE,
    landmarks.LEFT_MOUTH_CORNER: _MOUTH,
    landmarks.RIGHT_MOUTH_CORNER: _MOUTH,
}
_CORNERS = np.array(list(_TEMPLATE))
# Solves corners = turn_and_scale × template + centre, by least squares.
_LEAST_SQUARES = np.linalg.pinv(np.array([[place, 1] for place in _TEMPLATE.values()]))


def crop_region(mesh: Mesh) -> Region:
    """The square of the frame in which this face's eyes and mouth lie nearest to FER's."""
    corners = mesh.points.take(_CORNERS, axis=0) @ _XY_AS_COMPLEX
    turn_and_scale, centre = (_LEAST_SQUARES @ corners).tolist()
    side_px = FER_PX * abs(turn_and_scale)
    angle_rad = math.atan2(turn_and_scale.imag, turn_and_scale.real)
    return Region(centre.real, centre.imag, side_px, angle_rad)


def aligned_crop(frame: Pixels, mesh: Mesh, crop_format: CropFormat) -> Pixels:
    region = crop_region(mesh)
    if crop_format.colour:
        return region.cut(frame, crop_format.size_px, MAX_OVERSAMPLING)
    return region.cut_grey(frame, crop_format.size_px, MAX_OVERSAMPLING)


def whole_crop(picture: Pixels, crop_format: CropFormat) -> Pixels:
    """The crop of a BGR picture that is already one face and nothing else."""
    size_px = crop_format.size_px
    shrinks = min(picture.shape[:2]) >= size_px
    interpolation = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    crop = cv2.resize(picture, (size_px, size_px), interpolation=interpolation)
    if not crop_format.colour:
        crop = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    return np.asarray(crop, np.uint8)

"""Reads eyelids and gaze with the iris model, since the mesh alone barely sees a blink."""

from typing import NamedTuple

import numpy as np

from mien.analysis.face.mesh import (
    LEFT_EYE_INNER,
    LEFT_EYE_OUTER,
    RIGHT_EYE_INNER,
    RIGHT_EYE_OUTER,
    Mesh,
)
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.face.pose import Placement
from mien.analysis.imaging.region import Region, slope_rad
from mien.common.arrays import Floats, Pixels

INPUT_PX = 64
# The model's patch, in widths of the eye.
MARGIN = 2.3
# Points of the contour that the model gives.
_OUTER_CORNER = 0
_INNER_CORNER = 8
_LOWER_LID = slice(3, 6)
_UPPER_LID = slice(11, 14)


class Eyes(NamedTuple):
    """Both eyes' mean, along the face's own axes."""

    opening_m: float
    iris_left_m: float
    iris_up_m: float


class EyeReader:
    def __init__(self, models: FaceModels = BUILT_IN_MODELS) -> None:
        self.model = models.eyes

    def __call__(self, frame: Pixels, mesh: Mesh, placement: Placement) -> Eyes:
        points = mesh.points
        left = self._read(frame, points[LEFT_EYE_OUTER], points[LEFT_EYE_INNER], mirrored=False)
        # The model knows the left eye only.
        right = self._read(frame, points[RIGHT_EYE_INNER], points[RIGHT_EYE_OUTER], mirrored=True)
        return Eyes(*((left + right) / (2 * placement.px_per_m)))

    def _read(self, frame: Pixels, left: Floats, right: Floats, *, mirrored: bool) -> Floats:
        """The values of `Eyes` in pixels, for the one eye between two corners."""
        x, y, _ = (left + right) / 2
        side = MARGIN * float(np.linalg.norm(right - left))
        region = Region(x, y, side, slope_rad(left, right), mirrored=mirrored)
        contour, iris = self.model.on_picture(region.cut(frame, INPUT_PX, max_oversampling=2))
        contour = contour.reshape(-1, 3)
        opening = (contour[_LOWER_LID, 1] - contour[_UPPER_LID, 1]).sum() / 3
        eye_centre = (contour[_OUTER_CORNER] + contour[_INNER_CORNER]) / 2
        outward, up, _ = eye_centre - iris[:3]
        leftward = -outward if mirrored else outward
        return np.asarray(np.array([opening, leftward, up]) * (side / INPUT_PX))

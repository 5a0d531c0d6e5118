"""Reads eyelids and gaze with a small network, since the mesh alone barely sees a blink.

`mien_export.assets.eye_model` distils it from Google's iris model.
"""

import math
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
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels

INPUT_PX = 32
# The network's patch, in widths of the eye.
MARGIN = 1.6
MAX_OVERSAMPLING = 3
_CORNERS = np.array([LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER])


class Eyes(NamedTuple):
    """Both eyes' mean, along the face's own axes."""

    opening_m: float
    iris_left_m: float
    iris_up_m: float


def eye_regions(mesh: Mesh) -> tuple[Region, Region]:
    """The left eye's, and the right eye's in a mirror: the network knows left eyes only."""
    corners = mesh.points.take(_CORNERS, axis=0).tolist()
    return _between(*corners[:2], mirrored=False), _between(*corners[2:], mirrored=True)


def _between(left: list[float], right: list[float], *, mirrored: bool) -> Region:
    x = (left[0] + right[0]) / 2
    y = (left[1] + right[1]) / 2
    angle_rad = math.atan2(right[1] - left[1], right[0] - left[0])
    return Region(x, y, MARGIN * math.dist(left, right), angle_rad, mirrored=mirrored)


class EyeReader:
    """Its network gives each eye's opening, and how far outward and up the iris lies from the
    middle of the corners, all in widths of the eye.
    """

    def __init__(self, models: FaceModels = BUILT_IN_MODELS) -> None:
        self.model = models.eyes

    def __call__(self, frame: Pixels, mesh: Mesh, placement: Placement) -> Eyes:
        regions = eye_regions(mesh)
        patches = [region.cut_grey(frame, INPUT_PX, MAX_OVERSAMPLING) for region in regions]
        (answers,) = self.model(np.concatenate(patches))
        left_open, left_outward, left_up, right_open, right_outward, right_up = answers.tolist()
        left_m, right_m = (region.side / MARGIN / placement.px_per_m for region in regions)
        return Eyes(
            opening_m=(left_m * left_open + right_m * right_open) / 2,
            iris_left_m=(left_m * left_outward - right_m * right_outward) / 2,
            iris_up_m=(left_m * left_up + right_m * right_up) / 2,
        )

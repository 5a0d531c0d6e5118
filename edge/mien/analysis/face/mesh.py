"""Fits the 468 points of a face. Left and right always mean the picture's."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.imaging.region import Region, slope_rad
from mien.common.arrays import Floats, Pixels

INPUT_PX = 192
# The model wants a quarter of the face's size free on each side.
MARGIN = 1.5
# The model's presence is about 20 for a face, and up to 12 for one the wrong way up.
CLEAR_PRESENCE = 12.0
SETTLED_MISMATCH = 0.05
SETTLED_RAD = math.radians(10)
MAX_PASSES = 5
MAX_DOUBTFUL_PASSES = 2

LEFT_EYE_OUTER = 33
LEFT_EYE_INNER = 133
RIGHT_EYE_INNER = 362
RIGHT_EYE_OUTER = 263
LEFT_MOUTH_CORNER = 61
RIGHT_MOUTH_CORNER = 291


def face_size_px(region: Region) -> float:
    """The longer side of the face that a region frames for the mesh model."""
    return region.side / MARGIN


@dataclass(frozen=True, eq=False)
class Mesh:
    """`points` is (468, 3) in frame pixels, with z away from the camera.

    `region` frames them for the model. `bounds` is their left, top, right and bottom.
    `presence` is the model's logit that they lie on a face.
    """

    points: Floats
    region: Region
    bounds: tuple[float, float, float, float]
    presence: float

    @property
    def is_clear(self) -> bool:
        return self.presence >= CLEAR_PRESENCE

    @property
    def is_doubtful(self) -> bool:
        return self.presence < 0

    @classmethod
    def around(cls, points: Floats, presence: float) -> "Mesh":
        """The mesh of these points, with the region that frames them and their bounds."""
        angle_rad = slope_rad(points[LEFT_EYE_OUTER], points[RIGHT_EYE_OUTER])
        cos, sin = math.cos(angle_rad), math.sin(angle_rad)
        # Across the face, down the face, then the picture's x and y.
        axes = np.array([[cos, sin, 0], [-sin, cos, 0], [1, 0, 0], [0, 1, 0]])
        along_axes = cv2.transform(points[None], axes)[0]
        min_across, min_down, left, top = cv2.reduce(along_axes, 0, cv2.REDUCE_MIN)[0].tolist()
        max_across, max_down, right, bottom = cv2.reduce(along_axes, 0, cv2.REDUCE_MAX)[0].tolist()
        across = (min_across + max_across) / 2
        down = (min_down + max_down) / 2
        side = MARGIN * max(max_across - min_across, max_down - min_down)
        region = Region(cos * across - sin * down, sin * across + cos * down, side, angle_rad)
        return cls(points, region, (left, top, right, bottom), presence)

    def box_within(self, width_px: int, height_px: int) -> tuple[int, int, int, int]:
        """The left, top, width and height of what lies inside a picture of this size."""
        left, top, right, bottom = map(round, self.bounds)
        left = min(max(left, 0), width_px)
        top = min(max(top, 0), height_px)
        return left, top, min(max(right, 0), width_px) - left, min(max(bottom, 0), height_px) - top


class MeshFitter:
    def __init__(self, models: FaceModels = BUILT_IN_MODELS) -> None:
        self.model = models.mesh

    def __call__(self, frame: Pixels, region: Region, min_presence: float = 0.0) -> Mesh | None:
        """The face in or near `region`, if there is one.

        The points depend on how the face is framed. Fitting again until the framing settles makes
        them the same at a low frame rate, where the face has moved far, as at a high one.
        """
        for passes in range(1, MAX_PASSES + 1):
            points, presence = self.model.on_picture(region.cut(frame, INPUT_PX))
            if presence[0] < min_presence:
                return None
            mesh = Mesh.around(region.to_space(points.reshape(-1, 3), INPUT_PX), presence.item())
            is_hopeless = mesh.is_doubtful and passes >= MAX_DOUBTFUL_PASSES
            if is_hopeless or has_settled(mesh.region, region):
                break
            region = mesh.region
        return mesh


def has_settled(found: Region, shown: Region) -> bool:
    turn_rad = math.remainder(found.angle_rad - shown.angle_rad, math.tau)
    return found.mismatch(shown) < SETTLED_MISMATCH and abs(turn_rad) < SETTLED_RAD

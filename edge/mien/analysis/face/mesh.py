"""The 468 points of a face. Left and right always mean the picture's."""

import math
from dataclasses import dataclass

import numpy as np

from mien.analysis.face.model_files import MESH, load_face_model
from mien.analysis.imaging.region import Region, slope_rad
from mien.common.arrays import Floats, Pixels

INPUT_PX = 192
# The model wants a quarter of the face's size free on each side.
MARGIN = 1.5
MIN_PRESENCE_LOGIT = 0.0
SETTLED_MISMATCH = 0.05
MAX_PASSES = 3

LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER = 33, 133, 362, 263
LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER = 61, 291


@dataclass(frozen=True, eq=False)
class Mesh:
    """`points` is (468, 3) in frame pixels, z away from the camera; `region` frames them."""

    points: Floats
    region: Region
    bounds: tuple[float, float, float, float]

    @classmethod
    def around(cls, points: Floats) -> "Mesh":
        angle_rad = slope_rad(points[LEFT_EYE_OUTER], points[RIGHT_EYE_OUTER])
        cos, sin = math.cos(angle_rad), math.sin(angle_rad)
        spans = np.array([[cos, sin, 0], [-sin, cos, 0], [1, 0, 0], [0, 1, 0]]) @ points.T
        low, high = spans.min(axis=1).tolist(), spans.max(axis=1).tolist()
        across, down = (low[0] + high[0]) / 2, (low[1] + high[1]) / 2
        side = MARGIN * max(high[0] - low[0], high[1] - low[1])
        region = Region(cos * across - sin * down, sin * across + cos * down, side, angle_rad)
        return cls(points, region, (low[2], low[3], high[2], high[3]))

    def box_within(self, width_px: int, height_px: int) -> tuple[int, int, int, int]:
        left, top, right, bottom = (
            min(max(round(edge), 0), limit)
            for edge, limit in zip(self.bounds, (width_px, height_px) * 2, strict=True)
        )
        return left, top, right - left, bottom - top


class MeshFitter:
    def __init__(self) -> None:
        self.model = load_face_model(MESH)

    def __call__(self, frame: Pixels, region: Region) -> Mesh | None:
        """The face in or near `region`, if there is one.

        The points depend on how the face is framed. Fitting again until the framing settles makes
        them the same at a low frame rate, where the face has moved far, as at a high one.
        """
        for _ in range(MAX_PASSES):
            flat, presence = self.model.on_picture(region.cut(frame, INPUT_PX))
            if presence[0] < MIN_PRESENCE_LOGIT:
                return None
            mesh = Mesh.around(region.to_space(flat.reshape(-1, 3), INPUT_PX))
            if mesh.region.mismatch(region) < SETTLED_MISMATCH:
                break
            region = mesh.region
        return mesh

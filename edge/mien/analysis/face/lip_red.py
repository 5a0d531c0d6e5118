"""How much red the lips show. The mesh hardly moves when they are pressed, and this does."""

import cv2
import numpy as np

from mien.analysis.face.mesh import LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER, Mesh
from mien.analysis.imaging.region import Region, slope_rad
from mien.common.arrays import Pixels

# A square on the line between the lips, which reaches the skin above and below them.
PATCH_MM = 36.0
PATCH_PX = 24
_MARGIN_PX = 3
_INNER = slice(_MARGIN_PX, -_MARGIN_PX)
_UPPER_LIP_INSIDE = 13
_LOWER_LIP_INSIDE = 14
# In grey levels between red and green. A grey picture has less, from its compression.
LEAST_COLOUR = 3.0


def lip_red_mm(frame: Pixels, mesh: Mesh, mm_per_px: float) -> float | None:
    """The lips' height, weighted by how much redder than the skin they are. None without colour."""
    points = mesh.points
    x, y, _ = ((points[_UPPER_LIP_INSIDE] + points[_LOWER_LIP_INSIDE]) / 2).tolist()
    angle_rad = slope_rad(points[LEFT_MOUTH_CORNER], points[RIGHT_MOUTH_CORNER])
    patch = Region(x, y, PATCH_MM / mm_per_px, angle_rad).cut(frame, PATCH_PX)
    rows = cv2.reduce(patch[:, _INNER], 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F)
    blue, green, red = rows[:, 0].T
    if np.abs(red - green).max() < LEAST_COLOUR:
        return None
    # Lips are less yellow than skin of any tone, so blue counts too. In a ratio, the light's
    # strength drops out.
    redness = (red + blue - 2 * green) / np.maximum(red + green + blue, 1)
    skin = (redness.sum() - redness[_INNER].sum()) / (2 * _MARGIN_PX)
    return float(np.maximum(redness[_INNER] - skin, 0).sum()) * PATCH_MM / PATCH_PX

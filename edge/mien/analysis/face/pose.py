"""Head pose, and how the mesh's bony points lie against those of the average face."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mien.analysis.records.head import Head
from mien.common.arrays import Floats

# Mesh points that expression barely moves, each beside its mirror image.
RIGID_PAIRS = np.array(
    [
        (33, 263),  # outer corners of the eyes
        (133, 362),  # inner corners of the eyes
        (127, 356),  # temples
        (234, 454),  # cheeks, beside the ears
        (116, 345),  # cheekbones
        (21, 251),  # sides of the forehead
        (103, 332),  # top corners of the forehead
        (198, 420),  # sides of the nose
        (10, 10),  # top of the forehead
        (168, 168),  # from here on, down the ridge of the nose
        (197, 197),
        (5, 5),
        (4, 4),
    ]
)
RIGID_POINTS = RIGID_PAIRS.ravel()
# A product with these takes a mean in a fraction of the time that NumPy's `mean` needs.
_EQUAL_WEIGHTS = np.full(len(RIGID_POINTS), 1 / len(RIGID_POINTS))
_LEFT_CHEEK = 234
_RIGHT_CHEEK = 454
_FOREHEAD = 10
_CHIN = 152
# No camera tells its lens; a webcam sees about this much along the picture's longer side.
FIELD_OF_VIEW_DEG = 65.0
_HALF_VIEW_SLOPE = math.tan(math.radians(FIELD_OF_VIEW_DEG / 2))


@dataclass(frozen=True, eq=False)
class Placement:
    """Takes the reference face, in metres, to a frame: pixels = scale × rotation @ it + centre."""

    rotation: Floats
    px_per_m: float
    centre_px: Floats

    @classmethod
    def fit(cls, points: Floats, reference_m: Floats) -> "Placement":
        """Kabsch's fit of the centred (rigid points, 3) reference to a mesh's (468, 3) points."""
        rigid = points.take(RIGID_POINTS, axis=0)
        singular_values, left, right = map(np.asarray, cv2.SVDecomp(rigid.T @ reference_m))
        matched = sum(singular_values.ravel().tolist())
        return cls(
            rotation=left @ right,
            px_per_m=matched / float(np.vdot(reference_m, reference_m)),
            centre_px=_EQUAL_WEIGHTS @ rigid,
        )


def head_of(points: Floats, placement: Placement, width_px: int, height_px: int) -> Head:
    """The head that a mesh's (468, 3) `points` show, in a frame of this size."""
    yaw_rad, pitch_rad, roll_rad = angles_rad(points)
    focal_px = max(width_px, height_px) / 2 / _HALF_VIEW_SLOPE
    x_px, y_px, _ = placement.centre_px.tolist()
    return Head(
        yaw=math.degrees(yaw_rad),
        pitch=math.degrees(pitch_rad),
        roll=math.degrees(roll_rad),
        x=(x_px - (width_px - 1) / 2) / placement.px_per_m,
        y=(y_px - (height_px - 1) / 2) / placement.px_per_m,
        z=focal_px / placement.px_per_m,
    )


def angles_rad(points: Floats) -> tuple[float, float, float]:
    """Yaw, pitch and roll, from the mesh's two longest lines, whose depths it gets least wrong.

    They are read as roll after yaw after pitch, so that turning the picture changes the roll alone.
    """
    across_x, across_y, across_z = (points[_RIGHT_CHEEK] - points[_LEFT_CHEEK]).tolist()
    roll = math.atan2(across_y, across_x)
    yaw = math.atan2(-across_z, math.hypot(across_x, across_y))

    # The line from forehead to chin, with first the roll and then the yaw undone.
    down_x, down_y, down_z = (points[_CHIN] - points[_FOREHEAD]).tolist()
    sideways = down_x * math.cos(roll) + down_y * math.sin(roll)
    downward = down_y * math.cos(roll) - down_x * math.sin(roll)
    backward = sideways * math.sin(yaw) + down_z * math.cos(yaw)
    pitch = math.atan2(-backward, downward)
    return yaw, pitch, roll

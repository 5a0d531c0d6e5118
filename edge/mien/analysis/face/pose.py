"""Head pose, and how the mesh's bony points lie against those of the average face."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from mien.common.arrays import Floats

# Points that expression barely moves, as mirror pairs: eye corners, temples, cheekbones, forehead,
# and the nose's sides and ridge.
RIGID_PAIRS = np.array(
    [
        *[(33, 263), (133, 362), (127, 356), (234, 454), (116, 345), (21, 251), (103, 332)],
        *[(198, 420), (10, 10), (168, 168), (197, 197), (5, 5), (4, 4)],
    ]
)
RIGID_POINTS = RIGID_PAIRS.ravel()
_MEAN = np.full(len(RIGID_POINTS), 1 / len(RIGID_POINTS))
# The cheeks beside the ears, the forehead and the chin.
_CROSS = np.array([234, 454, 10, 152])
# No camera tells its lens; a webcam sees about this much along the picture's longer side.
FIELD_OF_VIEW_DEG = 65.0


class Head(NamedTuple):
    """Degrees against the line of sight, and estimated metres from the camera."""

    yaw: float
    pitch: float
    roll: float
    x: float
    y: float
    z: float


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
        spreads, left, right = map(np.asarray, cv2.SVDecomp(rigid.T @ reference_m))
        scale = sum(spreads.ravel().tolist()) / float(np.vdot(reference_m, reference_m))
        return cls(left @ right, scale, _MEAN @ rigid)


def head_of(points: Floats, placement: Placement, width_px: int, height_px: int) -> Head:
    """The angles are from the longest lines in the mesh, whose depths it gets least wrong."""
    left, right, forehead, chin = points.take(_CROSS, axis=0).tolist()
    (ax, ay, az), (dx, dy, dz) = (
        [e - s for s, e in zip(*ends, strict=True)] for ends in ((left, right), (forehead, chin))
    )
    # Read as roll after yaw after pitch, so that turning the picture changes the roll alone.
    roll, flat = math.atan2(ay, ax), math.hypot(ax, ay)
    yaw = math.atan2(-az, flat)
    sideways, down = (
        dx * math.cos(roll) + dy * math.sin(roll),
        dy * math.cos(roll) - dx * math.sin(roll),
    )
    pitch = math.atan2(-(sideways * math.sin(yaw) + dz * math.cos(yaw)), down)
    focal_px = max(width_px, height_px) / 2 / math.tan(math.radians(FIELD_OF_VIEW_DEG / 2))
    x_px, y_px, _ = placement.centre_px.tolist()
    return Head(
        *(math.degrees(yaw), math.degrees(pitch), math.degrees(roll)),
        x=(x_px - (width_px - 1) / 2) / placement.px_per_m,
        y=(y_px - (height_px - 1) / 2) / placement.px_per_m,
        z=focal_px / placement.px_per_m,
    )

"""Finer measures of a face, each taken in its own frame and none smoothed. Studies need them.

Lengths are scaled as if the face were an average adult's.
"""

from dataclasses import dataclass
from typing import NamedTuple

from mien.common.arrays import Floats


class EyeDetail(NamedTuple):
    """Both eyes' mean. The gaze is against the line to the camera, with the signs of `Head`."""

    opening_mm: float
    gaze_yaw_deg: float
    gaze_pitch_deg: float


class LipDetail(NamedTuple):
    """`thickness_mm` is that of both lips, without the gap between them.

    It comes from the mesh, and hardly falls when they are pressed. `red_mm` does, and is None in a
    picture without colour.
    """

    gap_mm: float
    thickness_mm: float
    width_mm: float
    red_mm: float | None


@dataclass(frozen=True, eq=False)
class FaceDetail:
    """A part that is hidden is None.

    `landmarks_px` is (468, 3) in the frame's pixels, with a depth that grows away from the camera.
    `camera_px` is where the camera would be among them.
    """

    eyes: EyeDetail | None
    lips: LipDetail | None
    landmarks_px: Floats
    camera_px: Floats
    mm_per_px: float

    @property
    def landmarks_mm(self) -> Floats:
        """(468, 3), along the axes of the head's x, y and z, from the camera."""
        return (self.landmarks_px - self.camera_px) * self.mm_per_px

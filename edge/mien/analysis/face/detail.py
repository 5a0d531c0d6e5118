"""The eyes and lips in millimetres and degrees, from the lengths that the states are made of."""

import math

import numpy as np

from mien.analysis.face.lip_red import lip_red_mm
from mien.analysis.face.measure import Measurement
from mien.analysis.face.mesh import Mesh
from mien.analysis.records.detail import EyeDetail, FaceDetail, LipDetail
from mien.analysis.records.head import Head
from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats, Pixels

MM_PER_M = 1000.0
# How far the pupil moves from the middle of the eye's corners, by the sine of the head's angle,
# while someone looks at the camera; and how far above that middle it lies. These were fitted to
# everyday photos. Corners follow an eye up and down, so that it seems to move little that way.
SIDEWAYS_SHIFT_MM = 6.3
UPWARD_SHIFT_MM = 0.7
PUPIL_ABOVE_MM = 1.65
# An adult's pupil is about 10.5 mm from the point that the eye turns about, and so this far before
# the corners.
PUPIL_AHEAD_MM = 10.5 - SIDEWAYS_SHIFT_MM


def detail_of(frame: Pixels, mesh: Mesh, face: Measurement, lengths_m: Floats) -> FaceDetail:
    """`lengths_m` has one length for each of STATE_NAMES."""
    lengths_mm = dict(zip(STATE_NAMES, (MM_PER_M * lengths_m).tolist(), strict=True))
    head, placement = face.head, face.placement
    camera_px = placement.centre_px - placement.px_per_m * np.array([head.x, head.y, head.z])
    mm_per_px = MM_PER_M / placement.px_per_m
    lips = _lips(lengths_mm, lip_red_mm(frame, mesh, mm_per_px))
    return FaceDetail(
        eyes=None if face.quality.eyes_hidden else _eyes(lengths_mm, head),
        lips=None if face.quality.mouth_hidden else lips,
        landmarks_px=mesh.points,
        camera_px=camera_px,
        mm_per_px=mm_per_px,
    )


def _eyes(lengths_mm: dict[str, float], head: Head) -> EyeDetail:
    yaw_deg = _gaze_deg(lengths_mm["gaze_side"], head.yaw, SIDEWAYS_SHIFT_MM)
    pitch_deg = _gaze_deg(lengths_mm["gaze_up"] - PUPIL_ABOVE_MM, head.pitch, UPWARD_SHIFT_MM)
    return EyeDetail(
        opening_mm=max(lengths_mm["eye_open"], 0.0),
        gaze_yaw_deg=yaw_deg,
        gaze_pitch_deg=pitch_deg,
    )


def _gaze_deg(pupil_from_corners_mm: float, head_deg: float, shift_mm: float) -> float:
    """Along one axis. The corners turn with the head, about the same point as the pupil."""
    pupil_mm = pupil_from_corners_mm + shift_mm * math.sin(math.radians(head_deg))
    sine = pupil_mm / (shift_mm + PUPIL_AHEAD_MM)
    return math.degrees(math.asin(min(max(sine, -1.0), 1.0)))


def _lips(lengths_mm: dict[str, float], red_mm: float | None) -> LipDetail:
    return LipDetail(
        gap_mm=max(lengths_mm["lip_open"], 0.0),
        thickness_mm=max(lengths_mm["lip_pout"], 0.0),
        width_mm=lengths_mm["lip_stretch"],
        red_mm=red_mm,
    )

"""Measures motion around a face: the camera's own, and that of the hands and upper body."""

import cmath
import math
import statistics
from collections import deque

import numpy as np

from mien.analysis.face.mesh import face_size_px
from mien.analysis.imaging.change import RIGID, Change, Patch, compare
from mien.analysis.imaging.region import Region
from mien.analysis.records.head import Head
from mien.common.arrays import Bools, Floats, Pixels

PATCH_PX = 64
# In faces: the patch's side, and how far its centre lies below the face's.
PATCH_SIDE = 4.0
PATCH_DROP = 1.0
# While the face stays within this share of the patch, one cut serves two comparisons.
RECUT_MISMATCH = 0.015
# From the forehead to the chin.
FACE_HEIGHT_M = 0.17
# In log brightness.
LEAST_STEP = 0.12
# With no more pixels changed than this, nothing has moved, and no alignment is needed.
QUIET_PIXELS = 8
# The share of the upper body that changes in a quarter of a second of lively signing.
RESTLESS_SHARE = 0.08
STIRRING_SHARE = 0.01
# Of the upper body. With less in view, it is not measured.
MIN_SHARE_IN_VIEW = 0.15

# Each pixel of the patch in faces, from the face's centre.
_X = (np.arange(PATCH_PX) + 0.5 - PATCH_PX / 2) * (PATCH_SIDE / PATCH_PX)
_Y = _X[:, None] + PATCH_DROP
_AROUND_THE_HEAD = (_X / 0.75) ** 2 + ((_Y + 0.15) / 0.9) ** 2 > 1
# No hand reaches the face without an arm in here.
_NEAR_THE_HEAD = _AROUND_THE_HEAD & (np.hypot(_X, _Y) < 1.5)
_UPPER_BODY = _AROUND_THE_HEAD & (np.abs(_X) < 1.5) & (_Y > 0.5)
_BODY_AREA = int(_UPPER_BODY.sum())
_NOWHERE = np.zeros_like(_UPPER_BODY)
_FACE_CENTRE_PX = np.array(
    [PATCH_PX / 2 - 0.5, PATCH_PX * (0.5 - PATCH_DROP / PATCH_SIDE) - 0.5, 1]
)


def _count(pixels: Bools) -> int:
    return int(np.count_nonzero(pixels))


class BodyMotion:
    """Update it at every tick.

    `restless` is from 0 to 1, and `stirring` says that anything at all has moved near the head.
    """

    def __init__(self) -> None:
        self.restless: float | None = None
        self.stirring = True
        self._reference: Patch | None = None
        self._changed_shares: deque[float] = deque([0.0, 0.0], maxlen=3)
        # The quarter turn at which the face was first seen, and how far the surroundings have
        # carried it in all since. Before a blank wall, the shoulders are the surroundings.
        self._upright_rad = 0.0
        self._drift_deg = 0.0
        self._drift_faces = 0j

    def update(self, frame: Pixels, face: Region) -> None:
        face_px = face_size_px(face)
        wanted = face.below(PATCH_DROP * face_px, PATCH_SIDE * face_px)
        if self._reference is None:
            self._upright_rad = wanted.angle_rad
        else:
            self._reference = self._compare(self._reference, frame)
        if self._reference is None or _has_left(self._reference.region, wanted):
            self._reference = Patch.cut(frame, wanted, PATCH_PX)

    def _compare(self, before: Patch, frame: Pixels) -> Patch:
        """Gives the patch for the next comparison: the old one, until a slow change adds up."""
        after = before.cut_again(frame)
        if before.count_changed(after, _AROUND_THE_HEAD, LEAST_STEP) <= QUIET_PIXELS:
            self._measure_motion(_NOWHERE, before.inside)
            return before
        change = compare(before, after, _AROUND_THE_HEAD, RIGID, LEAST_STEP)
        self._add_drift(change, before.region)
        self._measure_motion(change.differs, change.compared)
        return after

    def steadied(self, head: Head) -> Floats:
        """The head as a still camera would see it, if that were the same way up as the person."""
        place_m = complex(head.x, head.y) - FACE_HEIGHT_M * self._drift_faces
        place_m *= cmath.rect(1, -self._upright_rad)
        roll_deg = math.remainder(
            head.roll - self._drift_deg - math.degrees(self._upright_rad), 360
        )
        return np.array(head._replace(roll=roll_deg, x=place_m.real, y=place_m.imag))

    def _add_drift(self, change: Change, region: Region) -> None:
        self._drift_deg += math.degrees(math.atan2(change.moved[1, 0], change.moved[0, 0]))
        shift_px = complex(*(change.moved @ _FACE_CENTRE_PX - _FACE_CENTRE_PX[:2]))
        self._drift_faces += shift_px * cmath.rect(PATCH_SIDE / PATCH_PX, region.angle_rad)

    def _measure_motion(self, differs: Bools, compared: Bools) -> None:
        self.stirring = _count(differs & _NEAR_THE_HEAD) > STIRRING_SHARE * _BODY_AREA
        area_in_view = _count(compared & _UPPER_BODY)
        self._changed_shares.append(_count(differs & _UPPER_BODY) / max(area_in_view, 1))
        if area_in_view < MIN_SHARE_IN_VIEW * _BODY_AREA:
            self.restless = None
        else:
            # The median, since a cut or a switched lamp shows in one update only.
            self.restless = min(statistics.median(self._changed_shares) / RESTLESS_SHARE, 1.0)


def _has_left(region: Region, wanted: Region) -> bool:
    return wanted.mismatch(region) > RECUT_MISMATCH or wanted.angle_rad != region.angle_rad

"""Tells a person from a portrait: within seconds, something moves inside a living face."""

import math

import numpy as np

from mien.analysis.face.mesh import face_size_px
from mien.analysis.imaging.change import AFFINE, Patch, compare
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels

PATCH_PX = 64
# In log brightness.
LEAST_STEP = 0.04
# The share of the patch that must change. A blink changes several times as much.
LIVING_SHARE = 0.0015
STILL_S = 12.0
# Someone who has moved is not watched for a while, and may then keep still for much longer.
TRUSTED_S = 30.0
STILL_AGAIN_S = 60.0
_EVERYWHERE = np.ones((PATCH_PX, PATCH_PX), bool)


class Liveness:
    def __init__(self) -> None:
        self._moved_at_s = -math.inf
        self._reference: Patch | None = None
        self._still_s = 0.0

    @property
    def has_moved(self) -> bool:
        return self._moved_at_s > -math.inf

    @property
    def is_still_image(self) -> bool:
        limit_s = STILL_AGAIN_S if self.has_moved else STILL_S
        return self._still_s >= limit_s

    def update(self, frame: Pixels, face: Region, t: float, elapsed_s: float) -> None:
        if t - self._moved_at_s < TRUSTED_S:
            return
        patch = Patch.cut(frame, Region(face.x, face.y, face_size_px(face)), PATCH_PX)
        if self._reference is None:
            self._reference = patch
        # Affine, since that is all that a shaking camera can do to a flat picture.
        change = compare(self._reference, patch, _EVERYWHERE, AFFINE, LEAST_STEP)
        self._still_s += elapsed_s
        if change.differs.mean() > LIVING_SHARE:
            self._moved_at_s = t
            self._reference = None
            self._still_s = 0.0

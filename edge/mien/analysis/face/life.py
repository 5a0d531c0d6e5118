"""Telling a person from a portrait: within seconds, something moves inside a living face."""

import math

import numpy as np

from mien.analysis.face.mesh import MARGIN
from mien.analysis.imaging.change import AFFINE, Patch, compare
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels

PATCH_PX = 64
LEAST_STEP = 0.04
# A blink changes several times as much.
LIVING_SHARE = 0.0015
STILL_S = 12.0
# Someone who has moved is not watched for a while, and may then keep still for much longer.
TRUSTED_S, STILL_AGAIN_S = 30.0, 90.0
_EVERYWHERE = np.ones((PATCH_PX, PATCH_PX), bool)


class Life:
    def __init__(self) -> None:
        self._moved_at_s = -math.inf
        self._first: Patch | None = None
        self._still_s = 0.0

    @property
    def shown(self) -> bool:
        return self._moved_at_s > -math.inf

    @property
    def is_still_image(self) -> bool:
        return self._still_s >= (STILL_AGAIN_S - TRUSTED_S if self.shown else STILL_S)

    def look(self, frame: Pixels, face: Region, t: float, elapsed_s: float) -> None:
        if t - self._moved_at_s < TRUSTED_S:
            return
        patch = Patch.cut(frame, Region(face.x, face.y, face.side / MARGIN), PATCH_PX)
        first = self._first = self._first or patch
        # Affine, since that is all that a shaking camera can do to a flat picture.
        differs = compare(first, patch, _EVERYWHERE, AFFINE, LEAST_STEP).differs
        self._still_s += elapsed_s
        if differs.mean() > LIVING_SHARE:
            self._moved_at_s, self._first, self._still_s = t, None, 0.0

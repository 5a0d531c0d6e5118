"""Tells a person from a portrait: within seconds, something moves inside a living face."""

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
# A face is a still image after so long without a change, or after so long if it has ever changed.
STILL_S = 12.0
STILL_AGAIN_S = 90.0
# Whatever passes before a portrait also crosses its rim. Eyes and lips that move within a quiet rim
# prove life, and a face that has proved it so often may then keep still for ever, as in sleep.
QUIET_RIM_SHARE = 0.15
PROOFS_OF_LIFE = 3
SAME_PLACE_MISMATCH = 0.5

_FROM_CENTRE = np.linspace(-1, 1, PATCH_PX)
_RIM = np.hypot(_FROM_CENTRE / 0.8, _FROM_CENTRE[:, None] / 0.95) > 1
_EVERYWHERE = np.ones((PATCH_PX, PATCH_PX), bool)


class Liveness:
    """Update it at every tick."""

    def __init__(self) -> None:
        self.has_moved = False
        self._proofs = 0
        self._still_s = 0.0
        self._reference: Patch | None = None
        self._place: Region | None = None

    @property
    def is_still_image(self) -> bool:
        return self._still_s >= (STILL_AGAIN_S if self.has_moved else STILL_S)

    def was_last_at(self, face: Region) -> bool:
        return self._place is not None and face.mismatch(self._place) <= SAME_PLACE_MISMATCH

    def update(self, frame: Pixels, face: Region, elapsed_s: float) -> None:
        self._place = face
        if self._proofs >= PROOFS_OF_LIFE:
            return
        square = Region(face.x, face.y, face_size_px(face), face.angle_rad).squared_up()
        patch = Patch.cut(frame, square, PATCH_PX)
        self._still_s += elapsed_s
        if self._reference is None:
            self._reference = patch
            return
        # Affine, since that is all that a shaking camera can do to a flat picture.
        differs = compare(self._reference, patch, _EVERYWHERE, AFFINE, LEAST_STEP).differs
        changed = np.count_nonzero(differs)
        if changed > LIVING_SHARE * differs.size:
            self.has_moved = True
            self._still_s = 0.0
            self._reference = patch
            if np.count_nonzero(differs & _RIM) <= QUIET_RIM_SHARE * changed:
                self._proofs += 1

"""Notices a face whose picture has stopped, as when the call that was recorded has stalled.

A codec adds a little noise to a repeated picture at each key frame. So a tick is a repeat, a real
change, or neither.
"""

import cv2

from mien.analysis.face.mesh import face_size_px
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels

FROZEN_AFTER_S = 3.0
PATCH_PX = 64
CELLS = 16
# In grey levels: the mean change of the pixels in a repeat. A sensor's noise is several times this.
MOST_REPEAT_CHANGE = 0.1
# In grey levels: the largest change of a cell that a codec makes. A blink makes several times this.
MOST_CODEC_CHANGE = 8


class FaceFreeze:
    """Update it at every tick."""

    def __init__(self) -> None:
        self._still: _Still | None = None

    @property
    def is_frozen(self) -> bool:
        return self._still is not None and self._still.repeated_s >= FROZEN_AFTER_S

    def update(self, frame: Pixels, face: Region, elapsed_s: float) -> None:
        if self._still is None or not self._still.goes_on_in(frame, elapsed_s):
            self._still = _Still(frame, face)


class _Still:
    """A face since its last real change. Its place stays fixed, since the mesh jitters."""

    def __init__(self, frame: Pixels, face: Region) -> None:
        self._place = Region(face.x, face.y, face_size_px(face))
        self._latest = self._cut(frame)
        self._first_cells = _cells(self._latest)
        self.repeated_s = 0.0

    def goes_on_in(self, frame: Pixels, elapsed_s: float) -> bool:
        patch = self._cut(frame)
        if cv2.norm(patch, self._latest, cv2.NORM_L1) <= MOST_REPEAT_CHANGE * patch.size:
            self.repeated_s += elapsed_s
        self._latest = patch
        return cv2.norm(_cells(patch), self._first_cells, cv2.NORM_INF) <= MOST_CODEC_CHANGE

    def _cut(self, frame: Pixels) -> Pixels:
        return self._place.cut_grey(frame, PATCH_PX, max_oversampling=1)


def _cells(patch: Pixels) -> cv2.typing.MatLike:
    return cv2.resize(patch, (CELLS, CELLS), interpolation=cv2.INTER_AREA)

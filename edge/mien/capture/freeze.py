"""Noticing a camera that gives the same picture over and over."""

import numpy as np

from mien.capture.drivers.interface import CameraError
from mien.common.arrays import Pixels

FROZEN_AFTER_S = 10.0
# A stream's key frames can be ten seconds apart, and one repeat is too little to go on.
FROZEN_AFTER_REPEATS = 3


class FreezeWatch:
    """A sensor's noise changes every picture, unless all of it is black or white."""

    def __init__(self) -> None:
        self._last: Pixels | None = None
        self._changed_at_s = 0.0
        self._repeats = 0

    @property
    def has_repeated(self) -> bool:
        """Whether the last picture was the same as the one before it."""
        return self._repeats > 0

    def check(self, pixels: Pixels, now_s: float) -> None:
        """Raises CameraError for as long as the camera is frozen."""
        if self._is_repeat(pixels):
            self._repeats += 1
        else:
            self._repeats = 0
            self._changed_at_s = now_s
        self._last = pixels
        unchanged_s = now_s - self._changed_at_s
        if unchanged_s >= FROZEN_AFTER_S and self._repeats >= FROZEN_AFTER_REPEATS:
            raise CameraError("is frozen on one picture; switch it off and on")

    def _is_repeat(self, pixels: Pixels) -> bool:
        if self._last is None or self._last.shape != pixels.shape:
            return False
        # One row nearly always tells two pictures apart, and spares comparing the whole.
        middle_row = len(pixels) // 2
        if self._last[middle_row].tobytes() != pixels[middle_row].tobytes():
            return False
        is_blank = pixels.min() == pixels.max()
        return not is_blank and np.array_equal(self._last, pixels)

"""Noticing a picture so dark that finding no face in it does not mean that nobody is there."""

import numpy as np

from mien.common.arrays import Pixels

# A picture turns dark below the first level, and light again at the second, so that dusk does not
# flicker. At the first, a face is `too_dark` but can still be found.
DARK_LEVEL = 16
LIGHT_LEVEL = 24
# A standby light, or the clock that a camera draws in, does not light a room.
LIT_SHARE = 0.05
_EVERY_PX = 16


class DarkWatch:
    def __init__(self) -> None:
        self.is_dark = False

    def see(self, pixels_bgr: Pixels) -> None:
        sample = pixels_bgr[::_EVERY_PX, ::_EVERY_PX]
        level = LIGHT_LEVEL if self.is_dark else DARK_LEVEL
        self.is_dark = bool(np.count_nonzero(sample >= level) < LIT_SHARE * sample.size)

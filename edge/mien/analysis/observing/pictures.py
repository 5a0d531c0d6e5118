"""Checking a picture from outside, and bringing it into the one form that the analysis takes."""

import cv2
import numpy as np

from mien.common.arrays import Pixels
from mien.common.errors import MienError

# By the picture's shape after its height and width.
_BGR = (3,)
_TO_BGR = {(): cv2.COLOR_GRAY2BGR, (1,): cv2.COLOR_GRAY2BGR, (4,): cv2.COLOR_BGRA2BGR}


def as_bgr(frame: Pixels) -> Pixels:
    if not isinstance(frame, np.ndarray):
        raise MienError(f"frame: want a NumPy array, got {type(frame).__name__}")
    channels = frame.shape[2:]
    has_pixels = frame.dtype == np.uint8 and frame.ndim >= 2 and frame.size > 0
    if not has_pixels or channels not in {_BGR, *_TO_BGR}:
        raise MienError(
            f"frame: want uint8 (height, width[, 1, 3 or 4]), got {frame.dtype} {frame.shape}"
        )
    bgr = frame if channels == _BGR else cv2.cvtColor(frame, _TO_BGR[channels])
    return np.ascontiguousarray(bgr, dtype=np.uint8)

"""Tells whether a scene has changed enough to be worth a search for faces."""

import cv2
import numpy as np

from mien.common.arrays import Pixels

# A cell is a third of the smallest face that the detector finds, and averages 16 pixels' noise.
CELLS = 48
SAMPLES_A_CELL = 4
# In grey levels.
LEAST_CHANGE = 8


def thumbnail(frame: Pixels) -> Pixels:
    fine_px = CELLS * SAMPLES_A_CELL
    fine = cv2.resize(frame, (fine_px, fine_px), interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.resize(fine, (CELLS, CELLS), interpolation=cv2.INTER_AREA), np.uint8)


def differ(first: Pixels, second: Pixels) -> bool:
    return cv2.norm(first, second, cv2.NORM_INF) > LEAST_CHANGE

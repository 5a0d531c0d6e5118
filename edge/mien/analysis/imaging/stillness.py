"""Tells where a scene has changed enough to be worth a search for faces."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from mien.analysis.imaging.change import rough_median
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels

# Along each side of the frame. A cell averages the noise of 16 pixels.
CELLS = 48
SAMPLES_A_CELL = 4
# A cell counts if it has changed this many times as much as a typical one, within these limits in
# grey levels. Past the upper one, it is not noise: the whole scene has changed.
TIMES_THE_NOISE = 6
LEAST_CHANGE = 8
SURE_CHANGE = 24
# Left, top, width and height, in shares of the picture.
Zone = Sequence[float]


def zone_of(region: Region, size: tuple[int, int]) -> Zone:
    """Where a region would lie if it were not turned, in a frame of (width, height)."""
    width_px, height_px = size
    left_px = region.x - region.side / 2
    top_px = region.y - region.side / 2
    return left_px / width_px, top_px / height_px, region.side / width_px, region.side / height_px


class ChangeMap:
    """Compares each cell with how it was when it last changed, so that slow changes add up."""

    def __init__(self) -> None:
        self._reference: Pixels | None = None
        self._changed = np.zeros((CELLS, CELLS), bool)

    def update(self, frame: Pixels, left_out: Iterable[Zone]) -> bool:
        """Whether anything has changed outside the zones that are `left_out`."""
        cells = _thumbnail(frame)
        if self._reference is None:
            self._changed[:] = True
            self._reference = cells
            return True
        change = cv2.absdiff(cells, self._reference)
        noise = rough_median(change.ravel())
        self._changed = change > min(max(TIMES_THE_NOISE * noise, LEAST_CHANGE), SURE_CHANGE)
        for zone in left_out:
            self._changed[_cells_in(zone)] = False
        np.copyto(self._reference, cells, where=self._changed)
        return bool(self._changed.any())

    def touch(self, zone: Zone) -> bool:
        """Whether the last update's changes touch a zone."""
        return bool(self._changed[_cells_in(zone)].any())


def _thumbnail(frame: Pixels) -> Pixels:
    fine_px = CELLS * SAMPLES_A_CELL
    fine = cv2.resize(frame, (fine_px, fine_px), interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY)
    return np.asarray(cv2.resize(grey, (CELLS, CELLS), interpolation=cv2.INTER_AREA), np.uint8)


def _cells_in(zone: Zone) -> tuple[slice, slice]:
    left, top, width, height = zone
    return _cells_along(top, height), _cells_along(left, width)


def _cells_along(start: float, length: float) -> slice:
    return slice(max(0, math.floor(start * CELLS)), max(0, math.ceil((start + length) * CELLS)))

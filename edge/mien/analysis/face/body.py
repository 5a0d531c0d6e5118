"""Motion around a face: the camera's own, and that of the hands and upper body."""

import math
import statistics
from collections import deque

import numpy as np

from mien.analysis.face.mesh import MARGIN
from mien.analysis.imaging.change import RIGID, Patch, compare
from mien.analysis.imaging.region import Region
from mien.common.arrays import Bools, Floats, Pixels

# Lengths are in faces, from the face's centre.
PATCH_PX, PATCH_SIDE, PATCH_DROP = 64, 4.0, 1.0
LEAST_STEP = 0.12
# The share of the upper body that changes in a quarter of a second of lively signing.
RESTLESS_SHARE = 0.08
STIRRING_SHARE = 0.01
# Of the upper body. With less in view, it is not measured.
MIN_SHARE_IN_VIEW = 0.15
_X = (np.arange(PATCH_PX) + 0.5 - PATCH_PX / 2) * (PATCH_SIDE / PATCH_PX)
_Y = _X[:, None] + PATCH_DROP
_AROUND_THE_HEAD = (_X / 0.75) ** 2 + ((_Y + 0.15) / 0.9) ** 2 > 1
_UPPER_BODY = _AROUND_THE_HEAD & (np.abs(_X) < 1.5) & (_Y > 0.5)
_FACE_PX = np.array([PATCH_PX / 2 - 0.5, PATCH_PX * (0.5 - PATCH_DROP / PATCH_SIDE) - 0.5, 1])


def count(pixels: Bools) -> int:
    return int(np.count_nonzero(pixels))


class Body:
    """Look four times a second.

    `drift` is how far the surroundings have carried the face in all: degrees of roll, then x and y
    in faces. Before a blank wall, the shoulders are the surroundings.
    """

    def __init__(self) -> None:
        self.drift: Floats = np.zeros(3)
        self.restless: float | None = None
        self.stirring = True
        self._last: tuple[Region, Patch] | None = None
        self._shares: deque[float] = deque([0.0, 0.0], maxlen=3)

    def look(self, frame: Pixels, face: Region) -> None:
        face_px = face.side / MARGIN
        if self._last:
            region, before = self._last
            self._compare(before, Patch.cut(frame, region, PATCH_PX))
        region = Region(face.x, face.y + PATCH_DROP * face_px, PATCH_SIDE * face_px)
        self._last = region, Patch.cut(frame, region, PATCH_PX)

    def _compare(self, before: Patch, after: Patch) -> None:
        change = compare(before, after, _AROUND_THE_HEAD, RIGID, LEAST_STEP)
        moved, differs, compared = change.moved, change.differs, change.compared
        shift = (moved @ _FACE_PX - _FACE_PX[:2]) * (PATCH_SIDE / PATCH_PX)
        self.drift = self.drift + np.append(
            math.degrees(math.atan2(moved[1, 0], moved[0, 0])), shift
        )
        self.stirring = count(differs & _AROUND_THE_HEAD) > STIRRING_SHARE * count(_UPPER_BODY)
        in_view = count(compared & _UPPER_BODY)
        self._shares.append(count(differs & _UPPER_BODY) / max(in_view, 1))
        # The median, since a cut or a switched lamp shows in one look only.
        restless = min(statistics.median(self._shares) / RESTLESS_SHARE, 1.0)
        self.restless = restless if in_view >= MIN_SHARE_IN_VIEW * count(_UPPER_BODY) else None

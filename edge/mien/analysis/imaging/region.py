"""Cuts a turned square out of a frame: how every model is given its part of the picture."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from mien.common.arrays import Floats, Pixels

# Warping one pixel's colours takes as long as turning this many grey.
GREY_FIRST_UP_TO = 16
QUARTER_TURN_RAD = math.pi / 2

_Affine = tuple[tuple[float, float, float], tuple[float, float, float]]


@dataclass(frozen=True)
class Region:
    """In pixels, with (0, 0) at the centre of the top left one. The angle is clockwise."""

    x: float
    y: float
    side: float
    angle_rad: float = 0.0
    mirrored: bool = field(default=False, kw_only=True)

    @property
    def quarter_turns(self) -> int:
        """To the nearest one, from 0 to 3."""
        return round(self.angle_rad / QUARTER_TURN_RAD) % 4

    def squared_up(self) -> "Region":
        """Turned to lie along the frame's edges."""
        return replace(self, angle_rad=self.quarter_turns * QUARTER_TURN_RAD)

    def below(self, drop_px: float, side: float) -> "Region":
        """Another square, squared up, that lies further down as this one sees it."""
        angle_rad = self.quarter_turns * QUARTER_TURN_RAD
        x = self.x - drop_px * math.sin(angle_rad)
        y = self.y + drop_px * math.cos(angle_rad)
        return Region(x, y, side, angle_rad)

    def _patch_to_frame(self, size_px: int, left: int = 0, top: int = 0) -> _Affine:
        """From a patch's pixels to those of the frame, or of its part from `left` and `top` on."""
        scale = self.side / size_px
        middle = (size_px - 1) / 2
        cos, sin = scale * math.cos(self.angle_rad), scale * math.sin(self.angle_rad)
        flip = -1 if self.mirrored else 1
        return (
            (flip * cos, -sin, self.x - left - middle * (flip * cos - sin)),
            (flip * sin, cos, self.y - top - middle * (flip * sin + cos)),
        )

    def cut(
        self,
        frame: Pixels,
        size_px: int,
        max_oversampling: int = 1,
        border: int = cv2.BORDER_REPLICATE,
    ) -> Pixels:
        """The region as a (size, size, 3) patch. Oversampling keeps a large one from aliasing."""
        fine_px = self._oversampled_px(size_px, max_oversampling)
        return _warped(frame, self._patch_to_frame(fine_px), fine_px, size_px, border)

    def cut_grey(self, frame: Pixels, size_px: int, max_oversampling: int) -> Pixels:
        """As `cut`, but grey. Unless the region is large, only a third as much is then warped."""
        # Two pixels are to spare, for the interpolation.
        reach = self.side / 2 * (abs(math.cos(self.angle_rad)) + abs(math.sin(self.angle_rad))) + 2
        rows = _slice_around(self.y, reach)
        columns = _slice_around(self.x, reach)
        around = frame[rows, columns]
        area_px = around.shape[0] * around.shape[1]
        if not 0 < area_px <= GREY_FIRST_UP_TO * (size_px * max_oversampling) ** 2:
            return _grey(self.cut(frame, size_px, max_oversampling))
        fine_px = self._oversampled_px(size_px, max_oversampling)
        to_around = self._patch_to_frame(fine_px, columns.start, rows.start)
        return _warped(_grey(around), to_around, fine_px, size_px, cv2.BORDER_REPLICATE)

    def _oversampled_px(self, size_px: int, max_oversampling: int) -> int:
        return size_px * min(max(1, math.ceil(self.side / size_px)), max_oversampling)

    def to_frame(self, points: Floats, size_px: int) -> Floats:
        """A model's (points, 2) in a patch, counted from the patch's corner, as frame pixels."""
        matrix = np.array(self._patch_to_frame(size_px))
        placed: Floats = (points - 0.5) @ matrix[:, :2].T + matrix[:, 2]
        return placed

    def to_space(self, points: Floats, size_px: int) -> Floats:
        """As `to_frame`, for (points, 3) with a depth."""
        (xx, xy, x), (yx, yy, y) = self._patch_to_frame(size_px)
        matrix = np.array(
            [
                [xx, xy, 0, x - (xx + xy) / 2],
                [yx, yy, 0, y - (yx + yy) / 2],
                [0, 0, self.side / size_px, 0],
            ]
        )
        return np.asarray(cv2.transform(points.astype(np.float64)[None], matrix)[0], np.float64)

    def distance_px(self, other: "Region") -> float:
        return math.hypot(self.x - other.x, self.y - other.y)

    def mismatch(self, other: "Region") -> float:
        """How far apart two regions are in place and size, in sides of the larger."""
        apart = self.distance_px(other) + abs(self.side - other.side) / 2
        return apart / max(self.side, other.side)


def _warped(picture: Pixels, matrix: _Affine, fine_px: int, size_px: int, border: int) -> Pixels:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(picture, np.array(matrix), (fine_px, fine_px), None, flags, border)
    if fine_px > size_px:
        patch = cv2.resize(patch, (size_px, size_px), interpolation=cv2.INTER_AREA)
    return np.asarray(patch, np.uint8)


def _slice_around(centre: float, reach: float) -> slice:
    return slice(max(0, math.floor(centre - reach)), max(0, math.ceil(centre + reach)))


def _grey(picture_bgr: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(picture_bgr, cv2.COLOR_BGR2GRAY), np.uint8)


def slope_rad(left: Floats, right: Floats) -> float:
    return math.atan2(right.item(1) - left.item(1), right.item(0) - left.item(0))

"""Finds what has changed between two views of one place, besides the camera's aim and the light."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mien.analysis.imaging.region import Region
from mien.common.arrays import Bools, Floats, Pixels

# Added before the logarithm, so that noise in the shadows stays small.
BLACK_LEVEL = 16.0
# An edge may lie this far off without counting as a change.
SLACK_PX = 0.5
NOISE_DEVIATIONS = 5.0
# For normal noise, the standard deviation is this many times the median size.
DEVIATION_PER_MEDIAN = 1.5
MAX_STEPS = 7
SETTLED_PX = 0.06
# Holds a blank wall, or a single straight edge, where it is.
DAMPING = 0.002
# Each is one way to move, as the change of a 2×3 map on coordinates from -1 to 1.
AFFINE = np.eye(6, dtype=np.float32).reshape(6, 2, 3)
RIGID = np.array([AFFINE[2], AFFINE[5], AFFINE[3] - AFFINE[1]])
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + BLACK_LEVEL)
_KERNEL = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Patch:
    """Log brightness, in which a change of light is a sum. `inside` is what lies in the frame."""

    region: Region
    levels: Floats
    inside: Bools

    @classmethod
    def cut(cls, frame: Pixels, region: Region, size_px: int) -> "Patch":
        """The region must be squared up."""
        steps = (np.arange(size_px) - (size_px - 1) / 2) * (region.side / size_px)
        margin = 3 * region.side / size_px
        rows, columns = (
            np.abs(centre + steps - extent / 2) < extent / 2 - margin
            for centre, extent in ((region.y, frame.shape[0]), (region.x, frame.shape[1]))
        )
        inside = np.rot90(rows[:, None] & columns, region.quarter_turns)
        return cls(region, _levels_in(frame, region, size_px), inside)

    def cut_again(self, frame: Pixels) -> "Patch":
        """The same place in a later frame."""
        return Patch(self.region, _levels_in(frame, self.region, len(self.levels)), self.inside)

    def count_changed(self, other: "Patch", among: Bools, least_step: float) -> int:
        """A quick count of pixels, in which the camera's aim and the light are changes too."""
        return int(np.count_nonzero((cv2.absdiff(self.levels, other.levels) > least_step) & among))


def _levels_in(frame: Pixels, region: Region, size_px: int) -> Floats:
    grey = region.cut_grey(frame, size_px, max_oversampling=2)
    return np.asarray(cv2.GaussianBlur(cv2.LUT(grey, _LOG_LEVELS), (5, 5), 0.9), np.float32)


@cache
def _coordinates(size_px: int) -> Floats:
    """(3, pixels): x and y from -1 to 1, and 1."""
    steps = np.linspace(-1, 1, size_px, dtype=np.float32)
    xs, ys = np.meshgrid(steps, steps)
    return np.array([xs.ravel(), ys.ravel(), np.ones_like(xs).ravel()])


@dataclass(frozen=True, eq=False)
class Change:
    """`moved` maps the first patch's pixels to the second's. `differs` is within `compared`."""

    moved: Floats
    differs: Bools
    compared: Bools


def compare(
    before: Patch, after: Patch, judged_by: Bools, ways: Floats, least_step: float
) -> Change:
    """Align two patches on the pixels `judged_by`, and find where they still differ.

    `ways` is AFFINE or RIGID. A difference under `least_step`, in log brightness, never counts.
    """
    usable = judged_by & before.inside & after.inside
    moved, unexplained = _align(before.levels, after.levels, usable, ways, least_step)
    still_inside = cv2.warpAffine(
        after.inside.view(np.uint8), moved, after.inside.shape, flags=cv2.WARP_INVERSE_MAP
    )
    compared = before.inside & (cv2.erode(still_inside, _KERNEL, borderValue=0) > 0)
    if not compared.any():
        return Change(moved, compared, compared)
    noise = DEVIATION_PER_MEDIAN * rough_median(unexplained[compared][::3])
    edges = cv2.morphologyEx(before.levels, cv2.MORPH_GRADIENT, _KERNEL) / 2
    allowed = max(least_step, NOISE_DEVIATIONS * noise) + SLACK_PX * edges
    return Change(moved, (unexplained > allowed) & compared, compared)


def rough_median(values: NDArray[Any]) -> float:
    """The upper middle one of flat `values`, in a fraction of the time that np.median takes."""
    middle = len(values) // 2
    return float(np.partition(values, middle)[middle])


def _align(
    old: Floats, new: Floats, usable: Bools, ways: Floats, least_step: float
) -> tuple[Floats, Floats]:
    """Lucas and Kanade's alignment, with the light among the unknowns.

    Gives the (2, 3) map from `old` to `new`, and the size of the difference that it leaves.
    """
    causes = _causes_of_change(old, ways)
    half_px = (len(old) - 1) / 2
    to_coordinates = np.array([[1 / half_px, 0, -1], [0, 1 / half_px, -1], [0, 0, 1]])
    moves = (ways @ to_coordinates).reshape(len(ways), -1)
    damping = DAMPING * np.eye(len(causes))
    full_weights = usable.ravel().astype(np.float32)
    weights = full_weights
    moved = np.eye(2, 3)
    difference = (new - old).ravel()
    for _ in range(MAX_STEPS):
        weighted = causes * weights
        gradient = (weighted @ difference).astype(np.float64)[:, None]
        _, solution = cv2.solve(weighted @ causes.T + damping, gradient)
        amounts = solution.ravel().astype(np.float32)
        unexplained = np.abs(difference - amounts @ causes)
        motion_px = amounts[: len(ways)]
        moved = moved - (motion_px @ moves).reshape(2, 3)
        if max(map(abs, motion_px.tolist())) < SETTLED_PX:
            break
        difference = (_warped(new, moved) - old).ravel()
        # A waving arm is no guide to the camera's motion.
        weights = full_weights / (1 + np.square(unexplained / least_step))
    return moved, unexplained.reshape(old.shape)


def _causes_of_change(levels: Floats, ways: Floats) -> Floats:
    """(causes, pixels): each way to move, then the light's two slopes, its level and contrast."""
    coordinates = _coordinates(len(levels))
    across = cv2.Sobel(levels, cv2.CV_32F, 1, 0, scale=1 / 8).ravel()
    down = cv2.Sobel(levels, cv2.CV_32F, 0, 1, scale=1 / 8).ravel()
    motions = ways[:, 0] @ (across * coordinates) + ways[:, 1] @ (down * coordinates)
    contrast = levels.reshape(1, -1) - cv2.mean(levels)[0]
    return np.concatenate([motions, coordinates, contrast])


def _warped(levels: Floats, moved: Floats) -> Floats:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    warped = cv2.warpAffine(
        levels, moved, levels.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(warped, np.float32)

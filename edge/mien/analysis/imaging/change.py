"""What has changed between two views of one place, other than the camera's aim and the light."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from mien.analysis.imaging.region import Region
from mien.common.arrays import Bools, Floats, Pixels

# Added before the logarithm, so that noise in the shadows stays small.
BLACK_LEVEL = 16.0
SLACK_PX = 0.5
NOISE_DEVIATIONS = 5.0
MAX_STEPS, SETTLED_PX = 7, 0.06
# Holds a blank wall, or a single straight edge, where it is.
DAMPING = 0.002
# Each is one way to move, as the change of a 2×3 map on coordinates from -1 to 1.
AFFINE = np.eye(6, dtype=np.float32).reshape(6, 2, 3)
RIGID = np.array([AFFINE[2], AFFINE[5], AFFINE[3] - AFFINE[1]])
_KERNEL = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Patch:
    """Log brightness, in which a change of light is a sum. `inside` is what lies in the frame."""

    levels: Floats
    inside: Bools

    @classmethod
    def cut(cls, frame: Pixels, region: Region, size_px: int) -> "Patch":
        grey = region.cut_grey(frame, size_px, max_oversampling=2)
        levels = cv2.GaussianBlur(np.log(grey + np.float32(BLACK_LEVEL)), (5, 5), 0.9)
        steps = (np.arange(size_px) - (size_px - 1) / 2) * (region.side / size_px)
        margin = 3 * region.side / size_px
        rows, columns = (
            np.abs(centre + steps - extent / 2) < extent / 2 - margin
            for centre, extent in ((region.y, frame.shape[0]), (region.x, frame.shape[1]))
        )
        return cls(np.asarray(levels, np.float32), rows[:, None] & columns)


@cache
def _coordinates(size_px: int) -> Floats:
    """(3, pixels): x and y from -1 to 1, and 1."""
    ys, xs = np.meshgrid(*[np.linspace(-1, 1, size_px, dtype=np.float32)] * 2, indexing="ij")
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
    """Lucas and Kanade's alignment on the pixels `judged_by`, with the light among the unknowns."""
    old, size = before.levels, before.levels.shape
    grid, half = _coordinates(size[0]), (size[0] - 1) / 2
    slopes = np.array([cv2.Sobel(old, cv2.CV_32F, d, 1 - d, scale=1 / 8).ravel() for d in (1, 0)])
    motions = ways.reshape(len(ways), 6) @ (slopes[:, None] * grid).reshape(6, -1)
    causes = np.vstack([motions, grid, old.ravel() - old.mean()])
    to_grid = np.array([[1 / half, 0, -1], [0, 1 / half, -1], [0, 0, 1]])
    weights = (judged_by & before.inside & after.inside).ravel().astype(np.float32)
    moved, flags = np.eye(2, 3), cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    trusted, damping = weights, DAMPING * np.eye(len(causes))
    for _ in range(MAX_STEPS):
        new = cv2.warpAffine(
            after.levels, moved, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        gap, weighted = (new - old).ravel(), causes * trusted
        found = np.linalg.solve(weighted @ causes.T + damping, weighted @ gap).astype(np.float32)
        unexplained = np.abs(gap - found @ causes)
        moved = moved - np.tensordot(found[: len(ways)], ways, 1) @ to_grid
        if np.abs(found[: len(ways)]).max() < SETTLED_PX:
            break
        trusted = weights / (1 + np.square(unexplained / least_step))  # a waving arm is no guide
    shown = cv2.warpAffine(after.inside.view(np.uint8), moved, size, flags=cv2.WARP_INVERSE_MAP)
    compared = before.inside & (cv2.erode(shown, _KERNEL, borderValue=0) > 0)
    if not compared.any():
        return Change(moved, compared, compared)
    unexplained = unexplained.reshape(size)
    noise = 1.5 * float(np.median(unexplained[compared][::3]))
    edges = cv2.morphologyEx(old, cv2.MORPH_GRADIENT, _KERNEL) / 2
    allowed = max(least_step, NOISE_DEVIATIONS * noise) + SLACK_PX * edges
    return Change(moved, (unexplained > allowed) & compared, compared)

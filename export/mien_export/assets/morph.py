"""Averaging faces and morphing between them, for a sample clip that shows nobody."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import LinearNDInterpolator

from mien.analysis.face.mesh import Mesh
from mien.common.arrays import Floats, Pixels

WIDTH_PX = 640
HEIGHT_PX = 360
FRAMES_PER_S = 12
# In an average of fewer, a likeness would show.
MIN_PEOPLE = 10
# A warp is worked out on a grid this coarse, and interpolated in between.
FLOW_STEP_PX = 4
# Points far around the face, in its own sizes, that carry the hair and shoulders along with it.
_FAR_CORNERS = 6 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


@dataclass(frozen=True, eq=False)
class Pose:
    """A picture of the clip's size, and the (points, 2) by which it is warped."""

    pixels: Pixels
    points: Floats


def points_of(mesh: Mesh) -> Floats:
    corners = _FAR_CORNERS * mesh.region.side + [mesh.region.x, mesh.region.y]
    return np.vstack([mesh.points[:, :2], corners])


def write_clip(frames: Iterable[Pixels], path: Path) -> None:
    codec = cv2.VideoWriter.fourcc(*"mp4v")
    writer = cv2.VideoWriter(str(path), codec, FRAMES_PER_S, (WIDTH_PX, HEIGHT_PX))
    for frame in frames:
        writer.write(frame)
    writer.release()


def average(poses: list[Pose]) -> Pose:
    return blend(poses, np.full(len(poses), 1 / len(poses)))


def between(before: Pose, after: Pose, share: float) -> Pixels:
    """The picture at this share of the way."""
    return blend([before, after], np.array([1 - share, share])).pixels


def blend(poses: list[Pose], weights: Floats, onto: Floats | None = None) -> Pose:
    """Warp every picture onto those points, or the weighted mean of theirs, then mix them."""
    own_points = np.stack([pose.points for pose in poses], axis=1)
    points = weights @ own_points if onto is None else onto
    first = (FLOW_STEP_PX - 1) / 2
    rows, columns = np.mgrid[first:HEIGHT_PX:FLOW_STEP_PX, first:WIDTH_PX:FLOW_STEP_PX]
    flows = LinearNDInterpolator(points, own_points - points[:, None])(columns, rows)
    mixed = np.zeros((HEIGHT_PX, WIDTH_PX, 3))
    for index, pose in enumerate(poses):
        mixed += weights[index] * _warp(pose.pixels, flows[:, :, index])
    return Pose(mixed.round().astype(np.uint8), points)


def _warp(picture: Pixels, coarse_flow: Floats) -> Pixels:
    """Each pixel is fetched from as far away, in x and y, as the flow says."""
    places = np.dstack(np.meshgrid(np.arange(WIDTH_PX), np.arange(HEIGHT_PX)))
    sources = places + cv2.resize(coarse_flow, (WIDTH_PX, HEIGHT_PX))
    x, y = cv2.split(sources.astype(np.float32))
    warped = cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)

"""`make sample`: the built-in clip. Each frame averages 32 faces of 16 people, so it is nobody."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import LinearNDInterpolator

from mien.analysis.face.mesh import MeshFitter
from mien.common.arrays import Floats, Pixels
from mien.common.errors import MienError
from mien_export.assets.actors import meshes_in, training_clips
from mien_export.datasets.ravdess import Clip

log = logging.getLogger(__name__)
WIDTH_PX = 640
HEIGHT_PX = 360
# Key frames are averages of the actors. The frames between them are morphed.
KEYS_PER_TAKE = 13
KEYS_PER_S = 4
FRAMES_PER_KEY = 3
MIN_PEOPLE = 10
# A warp is worked out on a grid this coarse, and interpolated in between.
FLOW_STEP_PX = 4
# Points far around the face, in its own sizes, that carry the hair and shoulders along with it.
_FAR_CORNERS = 6 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


class _Take(NamedTuple):
    """One of the things that every actor was asked to do."""

    emotion: str
    strong: bool
    sentence: int


STORY = (
    _Take("neutral", strong=False, sentence=1),
    _Take("neutral", strong=False, sentence=2),
    _Take("calm", strong=False, sentence=1),
    _Take("neutral", strong=False, sentence=1),
    _Take("fearful", strong=True, sentence=1),
    _Take("fearful", strong=True, sentence=2),
    _Take("fearful", strong=True, sentence=1),
    _Take("calm", strong=False, sentence=2),
    _Take("calm", strong=True, sentence=1),
    _Take("calm", strong=True, sentence=2),
)


@dataclass(frozen=True, eq=False)
class _Pose:
    """A picture, and the (points, 2) by which it is warped."""

    pixels: Pixels
    points: Floats


def write_sample_clip(ravdess: Path, path: Path) -> None:
    frames = list(_frames(training_clips(ravdess)))  # all of them, before the old clip is touched
    codec = cv2.VideoWriter.fourcc(*"mp4v")
    writer = cv2.VideoWriter(str(path), codec, KEYS_PER_S * FRAMES_PER_KEY, (WIDTH_PX, HEIGHT_PX))
    for frame in frames:
        writer.write(frame)
    writer.release()


def _frames(clips: list[Clip]) -> Iterator[Pixels]:
    keys_of = {take: _average_keys(clips, take) for take in set(STORY)}
    keys = [key for take in STORY for key in keys_of[take]]
    for before, after in pairwise(keys):
        for share in np.arange(FRAMES_PER_KEY) / FRAMES_PER_KEY:
            yield _blend([before, after], np.array([1 - share, share])).pixels


def _average_keys(clips: list[Clip], take: _Take) -> list[_Pose]:
    log.info("averaging %s, sentence %d", take.emotion, take.sentence)
    chosen = [clip for clip in clips if _Take(clip.emotion, clip.strong, clip.sentence) == take]
    if len({clip.actor for clip in chosen}) < MIN_PEOPLE:
        raise MienError(
            f"want {take.emotion} clips of {MIN_PEOPLE} actors, or a likeness would show"
        )
    fit_mesh = MeshFitter()
    keys_by_clip = [_keys(clip, fit_mesh) for clip in chosen]
    equal_weights = np.full(len(chosen), 1 / len(chosen))
    return [_blend(list(poses), equal_weights) for poses in zip(*keys_by_clip, strict=True)]


def _keys(clip: Clip, fit_mesh: MeshFitter) -> list[_Pose]:
    """KEYS_PER_TAKE frames, spread evenly over the clip, at the sample's size."""
    poses = []
    for frame, mesh in meshes_in(clip, fit_mesh):
        height_px, width_px = frame.pixels_bgr.shape[:2]
        pixels = np.asarray(cv2.resize(frame.pixels_bgr, (WIDTH_PX, HEIGHT_PX)), np.uint8)
        corners = _FAR_CORNERS * mesh.region.side + [mesh.region.x, mesh.region.y]
        points = np.vstack([mesh.points[:, :2], corners])
        poses.append(_Pose(pixels, points * [WIDTH_PX / width_px, HEIGHT_PX / height_px]))
    return [poses[round(place)] for place in np.linspace(0, len(poses) - 1, KEYS_PER_TAKE)]


def _blend(poses: list[_Pose], weights: Floats) -> _Pose:
    """Warp every picture onto the weighted mean of their points, then mix them."""
    own_points = np.stack([pose.points for pose in poses], axis=1)
    mean_points = weights @ own_points
    first = (FLOW_STEP_PX - 1) / 2
    rows, columns = np.mgrid[first:HEIGHT_PX:FLOW_STEP_PX, first:WIDTH_PX:FLOW_STEP_PX]
    flows = LinearNDInterpolator(mean_points, own_points - mean_points[:, None])(columns, rows)
    mixed = np.zeros((HEIGHT_PX, WIDTH_PX, 3))
    for index, pose in enumerate(poses):
        mixed += weights[index] * _warp(pose.pixels, flows[:, :, index])
    return _Pose(mixed.round().astype(np.uint8), mean_points)


def _warp(picture: Pixels, coarse_flow: Floats) -> Pixels:
    """Each pixel is fetched from as far away, in x and y, as the flow says."""
    places = np.dstack(np.meshgrid(np.arange(WIDTH_PX), np.arange(HEIGHT_PX)))
    sources = places + cv2.resize(coarse_flow, (WIDTH_PX, HEIGHT_PX))
    x, y = cv2.split(sources.astype(np.float32))
    warped = cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)

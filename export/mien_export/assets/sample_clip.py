"""`make sample`: the built-in clip. Each frame averages 32 faces of 16 people, so it is nobody."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import LinearNDInterpolator

from mien.analysis.face.track import Tracker
from mien.capture.files import read_frames
from mien.common.arrays import Floats, Pixels
from mien.common.errors import MienError
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, Clip, read_ravdess

log = logging.getLogger(__name__)
WIDTH_PX, HEIGHT_PX = 640, 360
KEYS_PER_CLIP, KEYS_PER_S, FRAMES_PER_KEY = 13, 4, 3
MIN_PEOPLE = 10
FLOW_STEP_PX = 4
# Emotion, whether it is the strong one, and which of the two sentences.
STORY = (
    *[("neutral", False, 1), ("neutral", False, 2), ("calm", False, 1), ("neutral", False, 1)],
    *[("fearful", True, 1), ("fearful", True, 2), ("fearful", True, 1)],
    *[("calm", False, 2), ("calm", True, 1), ("calm", True, 2)],
)
# Points far around the face, in its own sizes, that carry the hair and shoulders along with it.
_FAR_CORNERS = 6 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


@dataclass(frozen=True, eq=False)
class _Pose:
    pixels: Pixels
    points: Floats


def _poses(clip: Clip, tracker: Tracker) -> list[_Pose]:
    """KEYS_PER_CLIP frames, spread evenly over the clip."""
    tracker.reset()
    poses = []
    for frame in read_frames(clip.path):
        pixels = np.asarray(cv2.resize(frame.pixels_bgr, (WIDTH_PX, HEIGHT_PX)), dtype=np.uint8)
        for mesh in tracker.step(pixels, frame.t).values():
            region = mesh.region
            corners = _FAR_CORNERS * region.side + [region.x, region.y]
            poses.append(_Pose(pixels, np.vstack([mesh.points[:, :2], corners])))
    return [poses[round(at)] for at in np.linspace(0, len(poses) - 1, KEYS_PER_CLIP)]


def _blend(poses: list[_Pose], weights: Floats) -> _Pose:
    """Warp every picture onto the weighted mean of their points, then mix them."""
    sources = np.stack([pose.points for pose in poses], axis=1)
    points = weights @ sources
    middle = (FLOW_STEP_PX - 1) / 2
    rows, columns = np.mgrid[middle:HEIGHT_PX:FLOW_STEP_PX, middle:WIDTH_PX:FLOW_STEP_PX]
    flows = LinearNDInterpolator(points, sources - points[:, None])(columns, rows)
    everywhere = np.dstack(np.meshgrid(np.arange(WIDTH_PX), np.arange(HEIGHT_PX)))
    mixed = np.zeros((HEIGHT_PX, WIDTH_PX, 3))
    for index, pose in enumerate(poses):
        flow = cv2.resize(flows[:, :, index], (WIDTH_PX, HEIGHT_PX))
        x, y = np.moveaxis((everywhere + flow).astype(np.float32), 2, 0).copy()
        warped = cv2.remap(pose.pixels, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        mixed += weights[index] * warped
    return _Pose(mixed.round().astype(np.uint8), points)


def _average_take(clips: list[Clip], emotion: str, strong: bool, sentence: int) -> list[_Pose]:
    log.info("averaging %s, sentence %d", emotion, sentence)
    chosen = [c for c in clips if (c.emotion, c.strong, c.sentence) == (emotion, strong, sentence)]
    if len({clip.actor for clip in chosen}) < MIN_PEOPLE:
        raise MienError(f"want {emotion} clips of {MIN_PEOPLE} actors, or a likeness would show")
    tracker, weights = Tracker(max_faces=1), np.full(len(chosen), 1 / len(chosen))
    moments = zip(*(_poses(clip, tracker) for clip in chosen), strict=True)
    return [_blend(list(poses), weights) for poses in moments]


def _frames(ravdess: Path) -> Iterator[Pixels]:
    clips = [clip for clip in read_ravdess(ravdess) if clip.actor not in HELD_OUT_ACTORS]
    takes = {part: _average_take(clips, *part) for part in dict.fromkeys(STORY)}
    for before, after in pairwise(key for part in STORY for key in takes[part]):
        for share in np.arange(FRAMES_PER_KEY) / FRAMES_PER_KEY:
            yield _blend([before, after], np.array([1 - share, share])).pixels


def write_sample_clip(ravdess: Path, path: Path) -> None:
    frames = list(_frames(ravdess))
    codec, fps = cv2.VideoWriter.fourcc(*"mp4v"), KEYS_PER_S * FRAMES_PER_KEY
    writer = cv2.VideoWriter(str(path), codec, fps, (WIDTH_PX, HEIGHT_PX))
    for frame in frames:
        writer.write(frame)
    writer.release()

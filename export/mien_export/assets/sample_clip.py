"""`make sample`: the built-in clip. Each frame averages 32 faces of 16 people, so it is nobody."""

import logging
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.face.mesh import MeshFitter
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien_export.assets.actors import meshes_in, training_clips
from mien_export.assets.morph import (
    FRAMES_PER_S,
    HEIGHT_PX,
    MIN_PEOPLE,
    WIDTH_PX,
    Pose,
    average,
    between,
    points_of,
    write_clip,
)
from mien_export.datasets.ravdess import Clip

log = logging.getLogger(__name__)
# Key frames are averages of the actors. The frames between them are morphed.
KEYS_PER_TAKE = 13
KEYS_PER_S = 4
FRAMES_PER_KEY = FRAMES_PER_S // KEYS_PER_S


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


def write_sample_clip(ravdess: Path, path: Path) -> None:
    frames = list(_frames(training_clips(ravdess)))  # all of them, before the old clip is touched
    write_clip(frames, path)


def _frames(clips: list[Clip]) -> Iterator[Pixels]:
    keys_of = {take: _average_keys(clips, take) for take in set(STORY)}
    keys = [key for take in STORY for key in keys_of[take]]
    for before, after in pairwise(keys):
        for share in np.arange(FRAMES_PER_KEY) / FRAMES_PER_KEY:
            yield between(before, after, share)


def _average_keys(clips: list[Clip], take: _Take) -> list[Pose]:
    log.info("averaging %s, sentence %d", take.emotion, take.sentence)
    chosen = [clip for clip in clips if _Take(clip.emotion, clip.strong, clip.sentence) == take]
    if len({clip.actor for clip in chosen}) < MIN_PEOPLE:
        raise MienError(
            f"want {take.emotion} clips of {MIN_PEOPLE} actors, or a likeness would show"
        )
    fit_mesh = MeshFitter()
    keys_by_clip = [_keys(clip, fit_mesh) for clip in chosen]
    return [average(list(poses)) for poses in zip(*keys_by_clip, strict=True)]


def _keys(clip: Clip, fit_mesh: MeshFitter) -> list[Pose]:
    """KEYS_PER_TAKE frames, spread evenly over the clip, at the sample's size."""
    poses = []
    for frame, mesh in meshes_in(clip, fit_mesh):
        height_px, width_px = frame.pixels_bgr.shape[:2]
        pixels = np.asarray(cv2.resize(frame.pixels_bgr, (WIDTH_PX, HEIGHT_PX)), np.uint8)
        poses.append(Pose(pixels, points_of(mesh) * [WIDTH_PX / width_px, HEIGHT_PX / height_px]))
    return [poses[round(place)] for place in np.linspace(0, len(poses) - 1, KEYS_PER_TAKE)]

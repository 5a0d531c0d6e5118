"""A sample clip from a user's faces: their average at rest, then expressive, then at rest."""

import math
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from mien.common.arrays import Pixels
from mien_export.assets import morph
from mien_export.assets.own.portraits import PORTRAIT_PX, Portrait

MOST_PEOPLE = 32
# When the other expression sets in, when it fades, and when the clip ends.
ONSET_S = 13.0
OFFSET_S = 23.0
LENGTH_S = 32.0
CHANGE_S = 0.75
# A face that never moved would be taken for a picture, so it sways toward the other expression.
SWAY_SHARE = 0.25
SWAY_PERIOD_S = 2.3
MORPH_STEPS = 32


def _pose(portrait: Portrait) -> morph.Pose:
    left_px = (morph.WIDTH_PX - PORTRAIT_PX) // 2
    top_px = (morph.HEIGHT_PX - PORTRAIT_PX) // 2
    borders_px = (top_px, top_px, left_px, left_px)
    pixels = cv2.copyMakeBorder(portrait.pixels_bgr, *borders_px, cv2.BORDER_REPLICATE)
    points = morph.points_of(portrait.mesh) + np.array([left_px, top_px])
    return morph.Pose(np.asarray(pixels, np.uint8), points)


def _share_of_the_other(t: float) -> float:
    turns_s = (ONSET_S, ONSET_S + CHANGE_S, OFFSET_S - CHANGE_S, OFFSET_S)
    story = float(np.interp(t, turns_s, (0, 1, 1, 0)))
    sway = (1 - math.cos(math.tau * t / SWAY_PERIOD_S)) / 2
    return (1 - SWAY_SHARE) * story + SWAY_SHARE * sway


def sample_clip(resting: list[Portrait], other: list[Portrait]) -> bytes:
    """Each list has one portrait from each of at least `morph.MIN_PEOPLE` files."""
    at_rest = morph.average([*map(_pose, resting[:MOST_PEOPLE])])
    expressive = morph.average([*map(_pose, other[:MOST_PEOPLE])])

    @cache
    def frame_at_step(step: int) -> Pixels:
        return morph.between(at_rest, expressive, step / MORPH_STEPS)

    times_s = np.arange(0, LENGTH_S, 1 / morph.FRAMES_PER_S)
    frames = (frame_at_step(round(MORPH_STEPS * _share_of_the_other(t))) for t in times_s)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.mp4")
        morph.write_clip(frames, path)
        return path.read_bytes()

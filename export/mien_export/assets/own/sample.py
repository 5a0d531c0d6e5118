"""A sample clip from a user's faces: their average at rest, then expressive, then at rest."""

import itertools
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from mien.common.arrays import Floats, Pixels
from mien_export.assets import morph
from mien_export.assets.own.portraits import PORTRAIT_PX, Portrait

MOST_PEOPLE = 32
# When the other expression sets in, when it fades, and when the clip ends.
ONSET_S = 13.0
OFFSET_S = 23.0
LENGTH_S = 32.0
CHANGE_S = 0.75
# A face that never moved would be taken for a picture, so its jaw moves as in speech: by these
# shares of the face's height, one frame after the other.
JAW_DROPS = (0, 0.02, 0.04, 0.02, 0, 0, 0.02, 0.02, 0, 0, 0)
_UPPER_LIP = 13
_LOWER_LIP = 14
# The two labels may show other people, and the sample must stay one person. So the other
# expression gives its whole shape, but only this share of its pixels.
OTHER_PIXELS_SHARE = 0.35
WALL_LEVEL = 170
OVAL_WIDTH_SHARE = 0.8
FADE_RADII = (0.7, 1.0)


def _pose(portrait: Portrait) -> morph.Pose:
    """The portrait fades into a plain wall."""
    from_centre = np.linspace(-1, 1, PORTRAIT_PX)
    radii = np.hypot(from_centre / OVAL_WIDTH_SHARE, from_centre[:, None])
    opacity = np.interp(radii, FADE_RADII, (1, 0))[:, :, None]
    faded = WALL_LEVEL + opacity * (portrait.pixels_bgr - float(WALL_LEVEL))
    left_px = (morph.WIDTH_PX - PORTRAIT_PX) // 2
    top_px = (morph.HEIGHT_PX - PORTRAIT_PX) // 2
    pixels = np.full((morph.HEIGHT_PX, morph.WIDTH_PX, 3), WALL_LEVEL, np.uint8)
    pixels[top_px : top_px + PORTRAIT_PX, left_px : left_px + PORTRAIT_PX] = faded.round()
    return morph.Pose(pixels, morph.points_of(portrait.mesh) + np.array([left_px, top_px]))


def _share_of_the_other(t: float) -> float:
    turns_s = (ONSET_S, ONSET_S + CHANGE_S, OFFSET_S - CHANGE_S, OFFSET_S)
    return float(np.interp(t, turns_s, (0, 1, 1, 0)))


def _jaw_movement(points: Floats, mesh_points: int) -> Floats:
    """(points, 2): all of the face below the lips, moved down by the face's height."""
    heights_px = points[:mesh_points, 1]
    is_in_the_jaw = heights_px > heights_px[[_UPPER_LIP, _LOWER_LIP]].mean()
    movement = np.zeros_like(points)
    movement[:mesh_points, 1] = is_in_the_jaw * np.ptp(heights_px)
    return movement


def sample_clip(resting: list[Portrait], other: list[Portrait]) -> bytes:
    """Each list has one portrait from each of at least `morph.MIN_PEOPLE` files."""
    at_rest = morph.average([*map(_pose, resting[:MOST_PEOPLE])])
    expressive = morph.average([*map(_pose, other[:MOST_PEOPLE])])
    jaw_movement = _jaw_movement(at_rest.points, len(resting[0].mesh.points))

    @cache
    def frame(share: float, jaw_drop: float) -> Pixels:
        points = at_rest.points + share * (expressive.points - at_rest.points)
        pixels_share = OTHER_PIXELS_SHARE * share
        weights = np.array([1 - pixels_share, pixels_share])
        return morph.blend([at_rest, expressive], weights, points + jaw_drop * jaw_movement).pixels

    times_s = np.arange(0, LENGTH_S, 1 / morph.FRAMES_PER_S)
    frames = map(frame, map(_share_of_the_other, times_s), itertools.cycle(JAW_DROPS))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.mp4")
        morph.write_clip(frames, path)
        return path.read_bytes()

"""What light and a cheap camera do to a face crop, for training and for measuring.

Every function takes a square crop of floats, grey or in colour and valued 0 to 255, and returns a
new one. Lengths are given for a crop of FER_PX, and scaled to the crop's own size.
"""

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Floats

_CENTRE_PX = (FER_PX - 1) / 2
# The share of an outline's radius over which the head fades into the wall.
_OUTLINE_SOFTNESS = 0.15
_POINTS_ALONG_A_SMEAR = 32


class Outline(NamedTuple):
    """The ellipse that a head fills."""

    x_px: float
    y_px: float
    half_width_px: float
    half_height_px: float


@functools.cache
def _coordinates(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Each pixel's x and y in a crop of FER_PX, shaped to broadcast against a crop of `shape`."""
    steps = np.linspace(0, FER_PX - 1, shape[0], dtype=np.float32)
    if len(shape) == 3:
        return steps[None, :, None], steps[:, None, None]
    return steps[None, :], steps[:, None]


def side_lit(crop: Floats, strength: float, direction_rad: float) -> Floats:
    """Brighter by `strength` at the edge that faces the light, and darker at the opposite one."""
    x, y = _coordinates(crop.shape)
    towards_light = (x - _CENTRE_PX) * math.cos(direction_rad)
    towards_light = towards_light + (y - _CENTRE_PX) * math.sin(direction_rad)
    return np.asarray(crop * np.exp(strength * towards_light / _CENTRE_PX), np.float32)


def before_a_wall(crop: Floats, wall_grey: float, head: Outline) -> Floats:
    x, y = _coordinates(crop.shape)
    radius = np.hypot((x - head.x_px) / head.half_width_px, (y - head.y_px) / head.half_height_px)
    wall_share = np.clip((radius - 1) / _OUTLINE_SOFTNESS + 0.5, 0, 1)
    return np.asarray(crop + wall_share * (wall_grey - crop), np.float32)


def blurred(crop: Floats, sigma_px: float) -> Floats:
    scale = len(crop) / FER_PX
    return np.asarray(cv2.GaussianBlur(crop, (0, 0), scale * sigma_px), np.float32)


def smeared(crop: Floats, length_px: float, direction_rad: float) -> Floats:
    """Blurred along a line, as by a head that moves while the shutter is open."""
    half_length = length_px * len(crop) / FER_PX / 2
    reach = math.ceil(half_length)
    along = np.linspace(-half_length, half_length, _POINTS_ALONG_A_SMEAR)
    rows = reach + np.rint(along * math.sin(direction_rad)).astype(int)
    columns = reach + np.rint(along * math.cos(direction_rad)).astype(int)
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    np.add.at(kernel, (rows, columns), 1 / _POINTS_ALONG_A_SMEAR)
    return np.asarray(cv2.filter2D(crop, -1, kernel), np.float32)


def with_few_pixels(crop: Floats, share: float) -> Floats:
    """As if the face had been only `share` as wide in the camera's picture."""
    size = len(crop)
    few = round(share * size)
    small = cv2.resize(crop, (few, few), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, (size, size), interpolation=cv2.INTER_LINEAR), np.float32)


def noisy(crop: Floats, sigma_grey: float, rng: np.random.Generator) -> Floats:
    return np.asarray(crop + sigma_grey * rng.standard_normal(crop.shape, np.float32), np.float32)


def as_recorded(crop: Floats) -> Floats:
    """In the whole numbers from 0 to 255 that a sensor gives."""
    return np.asarray(np.rint(crop).clip(0, 255), np.float32)


def compressed(crop: Floats, quality: int) -> Floats:
    """Saved as a JPEG of this quality, from 0 to 100, and read again."""
    pixels = as_recorded(crop).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED), np.float32)

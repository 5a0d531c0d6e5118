"""Random changes to a training face that leave its expression as it is.

Every function takes a square crop, grey or in colour and valued 0 to 255, and returns floats.
Lengths are written for a crop of FER_PX, and scaled to the crop's own size.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from mien.analysis.imaging.crop import FER_PX, middle_of_face
from mien.common.arrays import Floats, Pixels
from mien_export.datasets import conditions
from mien_export.recipes.network import Augmentation

Augment = Callable[[Pixels, Generator], Floats]


def flipped(crop: Pixels, rng: Generator) -> Floats:
    if rng.random() < 0.5:
        crop = crop[:, ::-1]
    return crop.astype(np.float32)


def _flipped_and_exposed(crop: Pixels, rng: Generator) -> Floats:
    gamma = float(np.exp(rng.uniform(-0.35, 0.35)))
    return np.asarray(255 * (flipped(crop, rng) / 255) ** gamma)


def _moved(crop: Floats, rng: Generator) -> Floats:
    """Turned, scaled, shifted, and slanted as a face is that looks a little aside."""
    size = len(crop)
    centre = (size - 1) / 2
    matrix = np.eye(3)
    matrix[:2] = cv2.getRotationMatrix2D((0, 0), rng.uniform(-12, 12), rng.uniform(0.9, 1.15))
    matrix[0] *= rng.uniform(0.93, 1.07)
    matrix[2, :2] = rng.uniform(-0.15, 0.15, 2) / size
    matrix[:2, 2] = rng.uniform(-3, 3, 2) * size / FER_PX
    from_centre = np.array([[1, 0, centre], [0, 1, centre], [0, 0, 1]])
    to_centre = np.array([[1, 0, -centre], [0, 1, -centre], [0, 0, 1]])
    # Cubic, because linear would make every training face softer than those met later.
    moved = cv2.warpPerspective(
        crop,
        from_centre @ matrix @ to_centre,
        (size, size),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(moved, np.float32)


def _patched(crop: Floats, rng: Generator) -> Floats:
    """With a plain rectangle on it, for a hand or hair."""
    size = len(crop)
    height, width = rng.integers(size // 8, size // 3, 2)
    top = rng.integers(0, size - height)
    left = rng.integers(0, size - width)
    patched = crop.copy()
    patched[top : top + height, left : left + width] = rng.uniform(40, 215)
    return patched


def as_a_camera_might(crop: Pixels, rng: Generator) -> Floats:
    """Mild changes, for a network that has yet to learn what a face is."""
    seen = _moved(_flipped_and_exposed(crop, rng), rng)
    if rng.random() < 0.15:
        seen = conditions.blurred(seen, sigma_px=rng.uniform(0.4, 1))
    if rng.random() < 0.25:
        seen = _patched(seen, rng)
    if rng.random() < 0.15:
        dimmed = seen * rng.uniform(0.25, 1)
        seen = np.rint(dimmed + rng.normal(0, rng.uniform(1, 3), seen.shape))
    return seen


def _with_shapes(crop: Floats, ellipses: list[tuple[float, ...]], grey: float) -> Floats:
    """Each ellipse is its centre's x and y, its two half axes, and its turn in degrees."""
    scale = len(crop) / FER_PX
    covered = crop.copy()
    for x, y, half_width, half_height, turn_deg in ellipses:
        box = ((x * scale, y * scale), (2 * half_width * scale, 2 * half_height * scale), turn_deg)
        cv2.ellipse(covered, box, (grey, grey, grey), cv2.FILLED)
    return covered


def _masked(crop: Floats, rng: Generator) -> Floats:
    mask = (23.5, rng.uniform(37, 41), rng.uniform(15, 21), rng.uniform(11, 14), 0)
    return _with_shapes(crop, [mask], grey=rng.uniform(15, 245))


def _in_sunglasses(crop: Floats, rng: Generator) -> Floats:
    y = rng.uniform(18, 20)
    half_width = rng.uniform(6, 8)
    half_height = rng.uniform(4, 6)
    lenses = [(x, y, half_width, half_height, 0) for x in (14.5, 32.5)]
    bridge = (23.5, y - 1.5, 20, 0.7, 0)
    return _with_shapes(crop, [*lenses, bridge], grey=rng.uniform(5, 55))


def _behind_a_hand(crop: Floats, rng: Generator) -> Floats:
    x, y, half_width, half_height = rng.uniform((4, 8, 4, 8), (44, 48, 9, 16))
    hand = (x, y, half_width, half_height, rng.uniform(0, 180))
    return _with_shapes(crop, [hand], grey=float(crop.mean()) * rng.uniform(0.6, 1.4))


def _partly_covered(crop: Floats, rng: Generator) -> Floats:
    chance = rng.random()
    if chance < 0.04:
        return _masked(crop, rng)
    if chance < 0.08:
        return _in_sunglasses(crop, rng)
    if chance < 0.2:
        return _behind_a_hand(crop, rng)
    return crop


def _in_other_light(crop: Floats, rng: Generator) -> Floats:
    if rng.random() < 0.25:
        crop = conditions.side_lit(crop, rng.uniform(0.2, 0.9), rng.uniform(0, 2 * np.pi))
    chance = rng.random()
    if chance < 0.15:
        outline = conditions.Outline(*rng.uniform((21, 21, 17, 23), (26, 27, 25, 34)))
        dimmed = crop * rng.uniform(0.15, 0.7) + rng.uniform(0, 40)
        return conditions.before_a_wall(dimmed, rng.uniform(170, 255), outline)
    if chance < 0.2:
        outline = conditions.Outline(*rng.uniform((22, 22, 19, 25), (25, 26, 25, 34)))
        return conditions.before_a_wall(crop, rng.uniform(0, 255), outline)
    if chance < 0.25:
        return crop * np.float32(rng.uniform(0.15, 0.6))
    if chance < 0.29:
        return crop * np.float32(rng.uniform(1.2, 1.7))
    return crop


def _through_a_poor_camera(crop: Floats, rng: Generator) -> Floats:
    chance = rng.random()
    if chance < 0.14:
        crop = conditions.blurred(crop, sigma_px=rng.uniform(0.5, 1.7))
    elif chance < 0.18:
        crop = conditions.smeared(crop, rng.uniform(2, 6), rng.uniform(0, np.pi))
    elif chance < 0.32:
        crop = conditions.with_few_pixels(crop, share=rng.uniform(0.35, 0.75))
    if rng.random() < 0.22:
        # By the face's own contrast, so that noise never drowns a dim one.
        contrast = float(middle_of_face(crop).std())
        crop = conditions.noisy(crop, contrast * rng.uniform(0.05, 0.5), rng)
    crop = conditions.as_recorded(crop)
    if rng.random() < 0.1:
        crop = conditions.compressed(crop, quality=int(rng.integers(20, 75)))
    return crop


def as_a_room_might(crop: Pixels, rng: Generator) -> Floats:
    """What a cheap camera in a room does to a face, in the order in which it happens."""
    seen = _partly_covered(_flipped_and_exposed(crop, rng), rng)
    seen = _in_other_light(seen, rng)
    if rng.random() < 0.85:
        seen = _moved(seen, rng)
    return _through_a_poor_camera(seen, rng)


def in_some_rooms(crop: Pixels, rng: Generator) -> Floats:
    """Most faces are only moved, so that a last phase can tune a network to good pictures."""
    if rng.random() < 0.35:
        return as_a_room_might(crop, rng)
    seen = _flipped_and_exposed(crop, rng)
    return _moved(seen, rng) if rng.random() < 0.7 else seen


AUGMENTATIONS: dict[Augmentation, Augment] = {
    "flips": flipped,
    "camera": as_a_camera_might,
    "room": as_a_room_might,
    "some_rooms": in_some_rooms,
}

"""Random changes that a camera makes to a face without changing its expression."""

import cv2
import numpy as np

from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Floats, Pixels


def _moved(crop: Floats, rng: np.random.Generator) -> Floats:
    """Turned, scaled, shifted, and slanted as a face is that looks a little aside."""
    size = len(crop)
    centre = (size - 1) / 2
    matrix = np.eye(3)
    matrix[:2] = cv2.getRotationMatrix2D((0, 0), rng.uniform(-12, 12), rng.uniform(0.9, 1.15))
    matrix[0] *= rng.uniform(0.93, 1.07)
    matrix[2, :2] = rng.uniform(-0.15, 0.15, 2) / size
    matrix[:2, 2] = rng.uniform(-3, 3, 2) * size / FER_PX
    from_centre = np.array([[1, 0, centre], [0, 1, centre], [0, 0, 1]])
    # Cubic, because linear would make every training face softer than those met later.
    moved = cv2.warpPerspective(
        crop,
        from_centre @ matrix @ (2 * np.eye(3) - from_centre),
        (size, size),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(moved, np.float32)


def flipped(crop: Pixels, rng: np.random.Generator) -> Floats:
    return (crop[:, ::-1] if rng.random() < 0.5 else crop).astype(np.float32)


def as_a_camera_might(crop: Pixels, rng: np.random.Generator) -> Floats:
    size, scale = len(crop), len(crop) / FER_PX
    gamma = float(np.exp(rng.uniform(-0.35, 0.35)))
    seen = _moved(255 * (flipped(crop, rng) / 255) ** gamma, rng)
    if rng.random() < 0.15:
        seen = np.asarray(cv2.GaussianBlur(seen, (0, 0), scale * rng.uniform(0.4, 1)), np.float32)
    if rng.random() < 0.25:  # a hand, or hair
        height, width = rng.integers(size // 8, size // 3, 2)
        top, left = rng.integers(0, size - height), rng.integers(0, size - width)
        seen[top : top + height, left : left + width] = rng.uniform(40, 215)
    if rng.random() < 0.15:  # dim light, and the sensor noise that comes with it
        seen = np.rint(seen * rng.uniform(0.25, 1) + rng.normal(0, rng.uniform(1, 3), seen.shape))
    return seen

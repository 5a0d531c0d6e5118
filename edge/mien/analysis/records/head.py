"""Where a head is, and where it points."""

from typing import NamedTuple

# Left, top, width and height, in pixels.
Box = tuple[int, int, int, int]


class Head(NamedTuple):
    """Degrees against the line of sight, and estimated metres from the camera."""

    yaw: float
    pitch: float
    roll: float
    x: float
    y: float
    z: float

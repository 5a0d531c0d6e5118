"""What every source gives, and how a camera fails."""

from collections.abc import Generator
from dataclasses import dataclass

from mien.common.arrays import Pixels

Pictures = Generator[Pixels, None, None]
OPEN_TIMEOUT_S = 10.0
READ_TIMEOUT_S = 3.0


class CameraError(Exception):
    """The camera gives no pictures now. Trying again later may work."""


@dataclass(frozen=True, eq=False)
class Frame:
    """`pixels_bgr` is (height, width, 3); `t` is seconds into the source, when it was captured.

    `share` is roughly how much of a file lies before it.
    """

    pixels_bgr: Pixels
    index: int
    t: float
    is_photo: bool = False
    share: float = 0.0


def size_like(sensor_size: tuple[int, int], width: int) -> tuple[int, int]:
    """An even size of the sensor's shape. Any other shape would crop or stretch the picture."""
    width = min(width, sensor_size[0]) // 2 * 2
    return width, 2 * round(width * sensor_size[1] / sensor_size[0] / 2)

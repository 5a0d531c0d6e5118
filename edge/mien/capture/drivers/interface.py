"""What the live feed and a camera's driver expect of each other.

A driver is a generator. It opens the camera, and then yields once for each frame that arrives: a
BGR picture if the `Demand` wants one, or else None, without the work of converting it. It raises
`CameraError` when the camera fails, and releases the camera when it is closed.
"""

from collections.abc import Callable, Generator
from typing import Protocol

from mien.common.arrays import Pixels
from mien.common.limits import MAX_CAMERA_PIXELS

OPEN_TIMEOUT_S = 10.0
READ_TIMEOUT_S = 3.0
CLOSE_TIMEOUT_S = 4.0

TOO_MANY_PIXELS = (
    f"sends pictures of more than {MAX_CAMERA_PIXELS // 10**6} megapixels; lower its resolution"
)
UNTRUSTED_CERTIFICATE = (
    "has a certificate that is not trusted, or not for this host; add it to the system's"
    " authorities, or name its file in SSL_CERT_FILE"
)


class CameraError(Exception):
    """The camera gives no pictures now. Trying again later may work."""


class Demand(Protocol):
    """Which frames somebody will read."""

    @property
    def ticks_only(self) -> bool:
        """Whether four frames a second will do for now, so that the camera may slow down."""

    def now_s(self) -> float:
        """The present, on the time line that ticks are counted on."""

    def wants_picture(self) -> bool:
        """Whether the frame that has just arrived is wanted."""


Pictures = Generator[Pixels | None, None, None]
Driver = Callable[[Demand], Pictures]


def scaled_size(sensor_size: tuple[int, int], width_px: int) -> tuple[int, int]:
    """An even size of the sensor's shape. Any other shape would crop or stretch the picture."""
    sensor_width_px, sensor_height_px = sensor_size
    even_width_px = min(width_px, sensor_width_px) // 2 * 2
    height_px = even_width_px * sensor_height_px / sensor_width_px
    return even_width_px, 2 * round(height_px / 2)

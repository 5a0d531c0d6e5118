"""One picture from a camera or a file, with its time."""

from dataclasses import dataclass

from mien.common.arrays import Pixels


@dataclass(frozen=True, eq=False)
class Frame:
    """`pixels_bgr` is (height, width, 3); `t` is seconds into the source, when it was captured.

    A photo stands alone: its `t` is 0, and its `index` is its page. `share` is roughly how much of
    a file lies before the frame.
    """

    pixels_bgr: Pixels
    index: int
    t: float
    is_photo: bool = False
    share: float = 0.0

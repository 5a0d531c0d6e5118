"""How well a face can be read, and the reasons why one cannot be."""

from dataclasses import dataclass
from typing import Literal

Unreadable = Literal[
    "too_small",
    "turned_away",
    "too_dark",
    "too_bright",
    "too_noisy",
    "too_blurred",
    "covered",
    "still_image",
    "frozen",
]
# The one reason that says that a face is nobody's.
PORTRAIT: Unreadable = "still_image"


@dataclass(frozen=True)
class Quality:
    """The picture of one face, measured on the face itself and not on the wall behind it.

    A part is hidden when something covers it, or when it lies outside the frame.
    `brightness` is the grey level of the face's bright parts, from 0 to 255.
    `blur_mm` is the deviation of the Gaussian that would blur an adult's face as much.
    `noise_share` is the noise's deviation, as a share of that of all the face's pixels.
    """

    eyes_hidden: bool
    mouth_hidden: bool
    brightness: float
    blur_mm: float
    noise_share: float

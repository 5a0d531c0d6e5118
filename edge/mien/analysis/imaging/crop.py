"""What an expression network is shown, in training and on the device alike."""

from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field, model_validator

from mien.common.arrays import Floats, Pixels
from mien.common.strict_toml import Section

FER_PX = 48
# Keeps sensor noise in a flat crop from being stretched into a picture.
MIN_CONTRAST = 4.0
MAX_DEVIATIONS = 3.5
# In a crop of FER_PX.
_FACE_ROWS = (12, 42)
_FACE_COLUMNS = (12, 36)

SizePx = Annotated[int, Field(ge=16, le=512)]
StandardizeBy = Literal["crop", "face"]


class CropFormat(Section):
    """A crop is uint8 of shape (size, size), or (size, size, 3) in BGR if it has `colour`."""

    size_px: SizePx = FER_PX
    colour: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size_px, self.size_px, 3) if self.colour else (self.size_px, self.size_px)


class View(Section):
    """How a crop becomes a network's input.

    With `mean` and `std`, the input is (pixels / 255 - mean) / std. With neither, each crop is
    standardized by its own brightness and contrast: those of the whole crop, or of the middle of
    the face, which a bright window behind the head leaves alone.
    """

    size_px: SizePx = FER_PX
    colour: Literal["grey", "rgb", "bgr"] = "grey"
    mean: list[float] | None = None
    std: list[Annotated[float, Field(gt=0)]] | None = None
    standardize_by: StandardizeBy = "crop"

    @model_validator(mode="after")
    def _one_value_a_channel(self) -> "View":
        lengths = [len(values) for values in (self.mean, self.std) if values is not None]
        if lengths and lengths != [self.channels, self.channels]:
            raise ValueError(
                f"give both mean and std, with {self.channels} values each, or neither"
            )
        return self

    @property
    def channels(self) -> int:
        return 1 if self.colour == "grey" else 3

    def __call__(self, crop: Pixels | Floats) -> Floats:
        """Any crop, valued 0 to 255, as (size, size, channels)."""
        values = crop.astype(np.float32)
        if values.ndim == 3 and self.colour == "grey":
            values = np.asarray(cv2.cvtColor(values, cv2.COLOR_BGR2GRAY), np.float32)
        values = self._with_channels(self._resized(values))
        if self.mean is not None:
            return np.asarray((values / 255 - np.array(self.mean)) / np.array(self.std), np.float32)
        reference = middle_of_face(values) if self.standardize_by == "face" else values
        return _standardized(values, reference)

    def _resized(self, values: Floats) -> Floats:
        if len(values) == self.size_px:
            return values
        interpolation = cv2.INTER_AREA if len(values) > self.size_px else cv2.INTER_LINEAR
        resized = cv2.resize(values, (self.size_px, self.size_px), interpolation=interpolation)
        return np.asarray(resized, np.float32)

    def _with_channels(self, values: Floats) -> Floats:
        if self.colour == "grey":
            return values[:, :, None]
        if values.ndim == 2:
            return np.dstack([values, values, values])
        return values[:, :, ::-1] if self.colour == "rgb" else values


def middle_of_face(crop: Floats) -> Floats:
    """The part of an aligned crop that is face for everybody: from the brows to below the mouth."""
    top, bottom = (row * len(crop) // FER_PX for row in _FACE_ROWS)
    left, right = (column * len(crop) // FER_PX for column in _FACE_COLUMNS)
    return crop[top:bottom, left:right]


def _standardized(values: Floats, reference: Floats) -> Floats:
    mean, deviation = cv2.meanStdDev(reference.reshape(1, -1))
    values = (values - mean.item()) / max(deviation.item(), MIN_CONTRAST)
    # In place, these two take less time than np.clip.
    np.minimum(values, MAX_DEVIATIONS, out=values)
    np.maximum(values, -MAX_DEVIATIONS, out=values)
    return values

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
SizePx = Annotated[int, Field(ge=16, le=512)]


class CropFormat(Section):
    """A crop is uint8 of shape (size, size), or (size, size, 3) in BGR if it has `colour`."""

    size_px: SizePx = FER_PX
    colour: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size_px, self.size_px, 3) if self.colour else (self.size_px, self.size_px)


class View(Section):
    """A network's input: (pixels / 255 - mean) / std, or with neither, each crop standardized."""

    size_px: SizePx = FER_PX
    colour: Literal["grey", "rgb", "bgr"] = "grey"
    mean: list[float] | None = None
    std: list[Annotated[float, Field(gt=0)]] | None = None

    @model_validator(mode="after")
    def _one_value_a_channel(self) -> "View":
        given = [len(values) for values in (self.mean, self.std) if values is not None]
        if given and given != [self.channels] * 2:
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
        if len(values) != self.size_px:
            way = cv2.INTER_AREA if len(values) > self.size_px else cv2.INTER_LINEAR
            resized = cv2.resize(values, (self.size_px, self.size_px), interpolation=way)
            values = np.asarray(resized, np.float32)
        if values.ndim == 2:
            values = values[:, :, None] if self.colour == "grey" else np.dstack([values] * 3)
        elif self.colour == "rgb":
            values = values[:, :, ::-1]
        if self.mean is None:
            return _standardized(values)
        return np.asarray((values / 255 - np.array(self.mean)) / np.array(self.std), np.float32)


def _standardized(values: Floats) -> Floats:
    mean, deviation = (found.item() for found in cv2.meanStdDev(values.reshape(1, -1)))
    values = (values - mean) / max(deviation, MIN_CONTRAST)
    np.minimum(values, MAX_DEVIATIONS, out=values)
    np.maximum(values, -MAX_DEVIATIONS, out=values)
    return values

"""SIFT descriptors on a dense grid at several scales. OpenCV's do one point at a time."""

import math
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, model_validator

from mien.analysis.imaging.crop import FER_PX, SizePx, View
from mien.common.arrays import Floats, Ints, Pixels
from mien.common.strict_toml import Section

ORIENTATIONS, CELLS = 8, 4
DESCRIPTOR_LENGTH = ORIENTATIONS * CELLS * CELLS
# Lowe's limit on any one gradient's part in a descriptor.
MAX_SHARE = 0.2
BLUR_PER_CELL = 1 / 6


class SiftGrid(Section):
    """A descriptor is 4×4 cells, of each size in `cells_px`, every `step_px` of the scaled crop."""

    size_px: SizePx = FER_PX
    step_px: int = Field(default=2, ge=1)
    cells_px: list[Annotated[int, Field(ge=2)]] = Field(default=[3, 4, 6], min_length=1)

    @model_validator(mode="after")
    def _a_descriptor_fits(self) -> "SiftGrid":
        if CELLS * max(self.cells_px) > self.size_px:
            raise ValueError(f"cells_px: {CELLS} cells must fit into size_px")
        return self

    def _cell_centres(self, cell_px: int) -> Ints:
        """(descriptors along one side, CELLS) in pixels, with equal margins."""
        room_px = self.size_px - CELLS * cell_px
        starts = np.arange(room_px % self.step_px // 2, room_px + 1, self.step_px)
        return starts[:, None] + np.arange(CELLS) * cell_px + cell_px // 2

    def places(self) -> Floats:
        """Each descriptor's centre as (y, x), from 0 to 1."""
        sides = [(self._cell_centres(c).mean(axis=1) + 0.5) / self.size_px for c in self.cells_px]
        return np.array([(y, x) for side in sides for y in side for x in side])

    def describe(self, crop: Pixels) -> Floats:
        """(descriptors, 128), each of unit length, or 0 where the crop is flat."""
        picture, found = View(size_px=self.size_px)(crop), []
        for cell_px in self.cells_px:
            centres = self._cell_centres(cell_px)
            pixels = centres[:, None, :, None] * self.size_px + centres[None, :, None, :]
            cells = _cell_histograms(picture, cell_px).take(pixels.ravel(), axis=0)
            found.append(cells.reshape(-1, DESCRIPTOR_LENGTH))
        return _normalized(np.minimum(_normalized(np.concatenate(found)), MAX_SHARE))


def _normalized(rows: Floats) -> Floats:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-6)[:, None])


def _cell_histograms(picture: Floats, cell_px: int) -> Floats:
    """(pixels, ORIENTATIONS): the gradients of a cell centred on each pixel."""
    smooth = cv2.GaussianBlur(picture, (0, 0), BLUR_PER_CELL * cell_px)
    across, down = (cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
    strength, angle_rad = (values.ravel() for values in cv2.cartToPolar(across, -down))
    part, lower = np.modf(angle_rad * np.float32(ORIENTATIONS / math.tau))
    votes, pixels = np.zeros((smooth.size, ORIENTATIONS), np.float32), np.arange(smooth.size)
    votes[pixels, lower.astype(np.intp) % ORIENTATIONS] = strength * (1 - part)
    votes[pixels, (lower.astype(np.intp) + 1) % ORIENTATIONS] = strength * part
    tent = 1 - np.abs(np.arange(1 - cell_px, cell_px, dtype=np.float32)) / cell_px
    summed = cv2.sepFilter2D(
        votes.reshape(*smooth.shape, -1), -1, tent, tent, borderType=cv2.BORDER_CONSTANT
    )
    return np.asarray(summed, np.float32).reshape(votes.shape)

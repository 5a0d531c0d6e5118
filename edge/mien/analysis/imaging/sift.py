"""Computes SIFT descriptors on a dense grid at several scales. OpenCV's do one point at a time."""

import itertools
import math
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, model_validator

from mien.analysis.imaging.crop import FER_PX, SizePx, View
from mien.common.arrays import Floats, Ints, Pixels
from mien.common.strict_toml import Section

ORIENTATIONS = 8
# Along each side of a descriptor.
CELLS = 4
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
        places: list[tuple[float, float]] = []
        for cell_px in self.cells_px:
            centres = (self._cell_centres(cell_px).mean(axis=1) + 0.5) / self.size_px
            places += itertools.product(centres, centres)
        return np.array(places)

    def describe(self, crop: Pixels) -> Floats:
        """(descriptors, 128), each of unit length, or 0 where the crop is flat."""
        picture = View(size_px=self.size_px)(crop)
        scales = [self._describe_at(picture, cell_px) for cell_px in self.cells_px]
        descriptors = _normalized(np.concatenate(scales))
        return _normalized(np.minimum(descriptors, MAX_SHARE))

    def _describe_at(self, picture: Floats, cell_px: int) -> Floats:
        """(descriptors, 128) for cells of one size, not yet normalized."""
        centres = self._cell_centres(cell_px)
        # (descriptor rows, descriptor columns, CELLS, CELLS): each cell's centre, as a flat index.
        indices = centres[:, None, :, None] * self.size_px + centres[None, :, None, :]
        cells = _cell_histograms(picture, cell_px).take(indices.ravel(), axis=0)
        return cells.reshape(-1, DESCRIPTOR_LENGTH)


def _normalized(rows: Floats) -> Floats:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-6)[:, None])


def _cell_histograms(picture: Floats, cell_px: int) -> Floats:
    """(pixels, ORIENTATIONS): the gradients of a cell centred on each pixel."""
    smooth = cv2.GaussianBlur(picture, (0, 0), BLUR_PER_CELL * cell_px)
    votes = orientation_votes(np.asarray(smooth, np.float32))
    tent = 1 - np.abs(np.arange(1 - cell_px, cell_px, dtype=np.float32)) / cell_px
    summed = cv2.sepFilter2D(votes, -1, tent, tent, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(summed, np.float32).reshape(-1, ORIENTATIONS)


def orientation_votes(picture: Floats) -> Floats:
    """(height, width, ORIENTATIONS): each gradient, shared between its two nearest directions."""
    across = cv2.Sobel(picture, cv2.CV_32F, 1, 0, ksize=1)
    down = cv2.Sobel(picture, cv2.CV_32F, 0, 1, ksize=1)
    strength, angle_rad = (values.ravel() for values in cv2.cartToPolar(across, -down))
    upper_share, whole_bins = np.modf(angle_rad * np.float32(ORIENTATIONS / math.tau))
    lower_bin = whole_bins.astype(np.intp)
    pixels = np.arange(picture.size)
    votes = np.zeros((picture.size, ORIENTATIONS), np.float32)
    votes[pixels, lower_bin % ORIENTATIONS] = strength * (1 - upper_share)
    votes[pixels, (lower_bin + 1) % ORIENTATIONS] = strength * upper_share
    return votes.reshape(*picture.shape, ORIENTATIONS)

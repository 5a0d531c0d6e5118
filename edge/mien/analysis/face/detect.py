"""Finds faces in a whole frame, with the full-range BlazeFace model."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from mien.analysis.face.mesh import MARGIN, face_size_px
from mien.analysis.face.model_files import DETECTOR, load_face_model
from mien.analysis.imaging.region import Region, slope_rad
from mien.common.arrays import Floats, Pixels

INPUT_PX = 192
STRIDE_PX = 4
MIN_LOGIT = 0.0
SAME_FACE_MISMATCH = 0.3
FINEST_TILE_PX = 640
# Tiles overlap by more than the faces that the level above was too coarse for.
TILE_STEP = 0.75


class Detector:
    def __init__(self) -> None:
        self.model = load_face_model(DETECTOR)

    def __call__(self, frame: Pixels, *, thorough: bool = False) -> list[Region]:
        """The regions to show the mesh model, largest first.

        One view finds faces down to about a sixteenth of the frame's longer side. A `thorough`
        search views ever smaller tiles too, until it would find the smallest readable face.
        """
        height, width = frame.shape[:2]
        whole = Region((width - 1) / 2, (height - 1) / 2, max(width, height))
        regions = self._search(frame, whole)
        if not regions:
            # The model misses a face that fills the picture, unless it is shown it smaller.
            regions = self._search(frame, replace(whole, side=2 * whole.side))
        if thorough:
            for tile in _tiles(width, height):
                # A tile sees only a part of a face that a wider view has already found.
                found = self._search(frame, tile)
                regions += [region for region in found if not _is_inside_any(region, regions)]
        return sorted(regions, key=lambda region: -region.side)

    def _search(self, frame: Pixels, view: Region) -> list[Region]:
        patch = view.cut(frame, INPUT_PX, max_oversampling=2, border=cv2.BORDER_CONSTANT)
        boxes, logits = self.model.on_picture(patch, black=-1)
        rows = boxes.reshape(len(logits), -1, 2)
        hits = np.flatnonzero(logits > MIN_LOGIT)
        regions: list[Region] = []
        for cell in hits[np.argsort(-logits[hits])]:
            region = _decode(rows[cell], int(cell), view)
            is_new = all(region.mismatch(kept) > SAME_FACE_MISMATCH for kept in regions)
            if region.side > 0 and is_new:
                regions.append(region)
        return regions


def _decode(row: Floats, cell: int, view: Region) -> Region:
    """A row is a centre, a size, then six points that begin with the eyes, all from its cell."""
    offset, size, left_eye, right_eye = row[:4]
    line, column = divmod(cell, INPUT_PX // STRIDE_PX)
    cell_centre = STRIDE_PX * (np.array([column, line]) + 0.5)
    x, y = view.to_frame(offset + cell_centre, INPUT_PX)
    side = MARGIN * float(size.max()) * view.side / INPUT_PX
    return Region(x, y, side, slope_rad(left_eye, right_eye))


def _tiles(width: int, height: int) -> Iterator[Region]:
    """Levels of overlapping squares, each level half as wide as the one before."""
    side = float(max(width, height))
    while side > FINEST_TILE_PX:
        side /= 2
        for y in _tile_centres(height, side):
            for x in _tile_centres(width, side):
                yield Region(x, y, side)


def _tile_centres(extent_px: int, side: float) -> Floats:
    steps = math.ceil((extent_px - side) / (TILE_STEP * side))
    return np.linspace(side / 2, extent_px - side / 2, max(1, steps + 1))


def _is_inside_any(region: Region, others: list[Region]) -> bool:
    return any(region.distance_px(other) < face_size_px(other) / 2 for other in others)

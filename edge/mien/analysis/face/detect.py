"""Finding faces in a whole frame, with the full-range BlazeFace model."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from mien.analysis.face.mesh import MARGIN
from mien.analysis.face.model_files import DETECTOR, load_face_model
from mien.analysis.imaging.region import Region, slope_rad
from mien.common.arrays import Pixels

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

    def __call__(self, frame: Pixels, thorough: bool = False) -> list[Region]:
        """The regions to show the mesh model, largest first.

        One look finds faces down to about a sixteenth of the frame's longer side. A `thorough`
        search looks at ever smaller tiles too, until it would find the smallest readable face.
        """
        height, width = frame.shape[:2]
        whole = Region((width - 1) / 2, (height - 1) / 2, max(width, height))
        # The model misses a face that fills the picture, unless it is shown it smaller.
        regions = self._look(frame, whole) or self._look(frame, replace(whole, side=2 * whole.side))
        for tile in _tiles(width, height) if thorough else ():
            # A tile sees only a part of a face that a wider look has already found.
            regions += [new for new in self._look(frame, tile) if not _inside_any(new, regions)]
        return sorted(regions, key=lambda region: -region.side)

    def _look(self, frame: Pixels, view: Region) -> list[Region]:
        patch = view.cut(frame, INPUT_PX, max_oversampling=2, border=cv2.BORDER_CONSTANT)
        boxes, logits = self.model.on_picture(patch, black=-1)
        # A row: centre, size, then six points that begin with the eyes, all from its cell's centre.
        rows = boxes.reshape(len(logits), -1, 2)
        hits = np.flatnonzero(logits > MIN_LOGIT)
        regions: list[Region] = []
        for cell in hits[np.argsort(-logits[hits])]:
            line, column = divmod(int(cell), INPUT_PX // STRIDE_PX)
            offset, size, left_eye, right_eye = rows[cell, :4]
            x, y = view.to_frame(offset + STRIDE_PX * (np.array([column, line]) + 0.5), INPUT_PX)
            side = MARGIN * float(size.max()) * view.side / INPUT_PX
            region = Region(x, y, side, slope_rad(left_eye, right_eye))
            if side > 0 and all(region.mismatch(kept) > SAME_FACE_MISMATCH for kept in regions):
                regions.append(region)
        return regions


def _tiles(width: int, height: int) -> Iterator[Region]:
    side = float(max(width, height))
    while side > FINEST_TILE_PX:
        side /= 2
        ys, xs = (
            np.linspace(
                side / 2,
                extent - side / 2,
                max(1, math.ceil((extent - side) / (TILE_STEP * side)) + 1),
            )
            for extent in (height, width)
        )
        yield from (Region(x, y, side) for y in ys for x in xs)


def _inside_any(region: Region, others: list[Region]) -> bool:
    return any(
        math.hypot(region.x - other.x, region.y - other.y) < other.side / MARGIN / 2
        for other in others
    )

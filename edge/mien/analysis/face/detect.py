"""Finds faces in one view of a frame, with the full-range BlazeFace model.

It finds those that are roughly upright in the view, from about a twentieth to half of its side.
"""

from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.face.mesh import MARGIN
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.imaging.region import Region, slope_rad
from mien.common.arrays import Floats, Pixels

INPUT_PX = 192
STRIDE_PX = 4
# Below 0 the model doubts a face, as it does many in a crowd. The mesh then has the last word.
MIN_LOGIT = -1.0
SURE_LOGIT = 1.0
SAME_FACE_MISMATCH = 0.3
# No face is found in a view whose brightest pixel has this grey level.
BLACK_LEVEL = 6


class Detection(NamedTuple):
    """`region` frames the face for the mesh model. `view` is where the detector looked."""

    region: Region
    logit: float
    view: Region

    @property
    def is_faint(self) -> bool:
        return self.logit < 0

    @property
    def is_sure(self) -> bool:
        return self.logit >= SURE_LOGIT


class Detector:
    def __init__(self, models: FaceModels = BUILT_IN_MODELS) -> None:
        self.model = models.detector

    def __call__(self, frame: Pixels, view: Region) -> list[Detection]:
        """The surest first."""
        patch = view.cut(frame, INPUT_PX, max_oversampling=2, border=cv2.BORDER_CONSTANT)
        if is_black(patch):
            return []
        boxes, logits = self.model.on_picture(patch, black=-1)
        rows = boxes.reshape(len(logits), -1, 2)
        hits = np.flatnonzero(logits > MIN_LOGIT)
        detections: list[Detection] = []
        for cell in hits[np.argsort(-logits[hits])].tolist():
            region = _decode(rows[cell], cell, view)
            is_new = all(region.mismatch(kept.region) > SAME_FACE_MISMATCH for kept in detections)
            if region.side > 0 and is_new:
                detections.append(Detection(region, float(logits[cell]), view))
        return detections


def is_black(patch: Pixels) -> bool:
    """As in a room with no light, or a video's fade."""
    return cv2.norm(patch, cv2.NORM_INF) <= BLACK_LEVEL


def _decode(row: Floats, cell: int, view: Region) -> Region:
    """A row is a centre, a size, then six points that begin with the eyes, all from its cell."""
    offset, size, left_eye, right_eye = row[:4]
    line, column = divmod(cell, INPUT_PX // STRIDE_PX)
    cell_centre = STRIDE_PX * (np.array([column, line]) + 0.5)
    x, y = view.to_frame(offset + cell_centre, INPUT_PX).tolist()
    side = MARGIN * float(size.max()) * view.side / INPUT_PX
    tilt_rad = slope_rad(left_eye, right_eye)
    return Region(x, y, side, view.angle_rad + (-tilt_rad if view.mirrored else tilt_rad))

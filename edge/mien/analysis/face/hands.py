"""Tells whether a hand is at a face, with the palm detector."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mien.analysis.face.mesh import face_size_px
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.imaging.region import Region
from mien.analysis.records.observation import tick_number
from mien.common.arrays import Floats, Pixels

# In a wider view with more pixels, the model takes one face in fifteen for a palm.
INPUT_PX = 96
MIN_LOGIT = -0.25
SEARCH_EVERY_S = 0.5
# Lengths in faces, from the face's centre.
VIEW_SIDE = 1.85
VIEW_DROP = 0.35
AT_THE_FACE = 0.7
SMALLEST_PALM = 0.3
# Fingers reach this many palms' lengths from the wrist.
FINGERTIPS = 1.8
# A row of the model's output is a centre, a size, then seven points, all from the row's anchor.
_SIZE = 1
_WRIST = 2
_MIDDLE_KNUCKLE = 4


def _anchors_px(stride_px: int, per_cell: int) -> Floats:
    centres = (np.arange(INPUT_PX // stride_px) + 0.5) * stride_px
    cells = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
    return np.repeat(cells, per_cell, axis=0)


_ANCHORS_PX = np.vstack([_anchors_px(8, per_cell=2), _anchors_px(16, per_cell=6)])


class HandFinder:
    def __init__(self, models: FaceModels = BUILT_IN_MODELS) -> None:
        self.model = models.palm

    def __call__(self, frame: Pixels, face: Region) -> bool:
        """Whether a knuckle or a fingertip lies on or beside the face."""
        face_px = face_size_px(face)
        view = face.below(VIEW_DROP * face_px, VIEW_SIDE * face_px)
        patch = view.cut(frame, INPUT_PX, max_oversampling=2, border=cv2.BORDER_CONSTANT)
        boxes, logits = self.model.on_picture(patch)
        rows = boxes.reshape(len(logits), -1, 2)
        is_large = rows[:, _SIZE, 0] > SMALLEST_PALM * INPUT_PX / VIEW_SIDE
        hits = (logits > MIN_LOGIT) & is_large
        if not hits.any():
            return False
        wrists = rows[hits, _WRIST] + _ANCHORS_PX[hits]
        knuckles = rows[hits, _MIDDLE_KNUCKLE] + _ANCHORS_PX[hits]
        fingertips = wrists + FINGERTIPS * (knuckles - wrists)
        points = view.to_frame(np.vstack([knuckles, fingertips]), INPUT_PX)
        distances_px = np.linalg.norm(points - (face.x, face.y), axis=1)
        return bool((distances_px < AT_THE_FACE * face_px).any())


@dataclass
class HandWatch:
    """The last answer for one face, and when to ask again.

    The palm detector is the slowest model, and no hand comes or goes without a stir.
    """

    at_face: bool = False
    _may_have_changed: bool = False
    _next_tick: float = -math.inf

    def is_due(self, t: float, *, stirring: bool) -> bool:
        """Ask at every tick."""
        self._may_have_changed |= stirring or self.at_face
        return self._may_have_changed and tick_number(t) >= self._next_tick

    def record(self, t: float, *, at_face: bool) -> None:
        self.at_face = at_face
        self._may_have_changed = False
        self._next_tick = tick_number(t + SEARCH_EVERY_S)

"""Whether a hand is at a face, from the palm detector."""

import cv2
import numpy as np

from mien.analysis.face.mesh import MARGIN
from mien.analysis.face.model_files import PALM, load_face_model
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels

INPUT_PX = 192
MIN_LOGIT = 0.5
# Lengths are in faces, from the face's centre.
VIEW_SIDE, VIEW_DROP = 3.0, 0.4
AT_THE_FACE = 0.7
SMALLEST_PALM = 0.3
# Fingers reach this many palms' lengths from the wrist.
FINGERTIPS = 1.8
_SIZE, _WRIST, _MIDDLE_KNUCKLE = 1, 2, 4
_ANCHORS_PX = np.array(
    [
        ((x + 0.5) * stride, (y + 0.5) * stride)
        for stride, each in ((8, 2), (16, 6))
        for y in range(INPUT_PX // stride)
        for x in range(INPUT_PX // stride)
        for _ in range(each)
    ]
)


class HandFinder:
    def __init__(self) -> None:
        self.model = load_face_model(PALM)

    def __call__(self, frame: Pixels, face: Region) -> bool:
        face_px = face.side / MARGIN
        view = Region(face.x, face.y + VIEW_DROP * face_px, VIEW_SIDE * face_px)
        boxes, logits = self.model.on_picture(view.cut(frame, INPUT_PX, 1, cv2.BORDER_CONSTANT))
        # A row: centre, size, then seven points, all from its anchor.
        rows = boxes.reshape(len(logits), -1, 2)
        hits = (logits > MIN_LOGIT) & (rows[:, _SIZE, 0] > SMALLEST_PALM * INPUT_PX / VIEW_SIDE)
        wrists, knuckles = (rows[hits, i] + _ANCHORS_PX[hits] for i in (_WRIST, _MIDDLE_KNUCKLE))
        points = view.to_frame(
            np.vstack([knuckles, wrists + FINGERTIPS * (knuckles - wrists)]), INPUT_PX
        )
        return bool((np.hypot(*(points - (face.x, face.y)).T) < AT_THE_FACE * face_px).any())

"""The many columns that a table of frames gets on request: landmarks and expression features."""

from collections.abc import Mapping, Sequence

import numpy as np

from mien.analysis.records.frames import Reading
from mien.analysis.records.results import Face
from mien.common.arrays import Floats

WIDE_TYPE = np.dtype(np.float32)
_MESH_POINTS = 468
# The mesh's point nearest to each of the 68 in the iBUG scheme, which OpenFace and py-feat use.
# Each part begins at the picture's left, and the closed ones go clockwise.
_JAW = (127, 234, 93, 132, 172, 136, 150, 176, 152, 400, 379, 365, 397, 361, 323, 454, 356)
_BROWS = (70, 63, 105, 66, 107, 336, 296, 334, 293, 300)
_NOSE = (168, 197, 5, 4, 98, 97, 2, 326, 327)
_EYES = (33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380)
_OUTER_LIPS = (61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181)
_INNER_LIPS = (78, 82, 13, 312, 308, 317, 14, 87)
LANDMARK_SETS = {
    68: np.array([*_JAW, *_BROWS, *_NOSE, *_EYES, *_OUTER_LIPS, *_INNER_LIPS]),
    _MESH_POINTS: np.arange(_MESH_POINTS),
}
# As in OpenFace: pixels in small letters, and millimetres in capitals.
LANDMARK_AXES = "xyXYZ"


class WideColumns:
    """Of so many `landmarks`, and so many `features`."""

    def __init__(self, landmarks: int | None, features: int) -> None:
        self.landmarks = landmarks or 0
        self.features = features
        self.names = [f"{axis}_{n}" for axis in LANDMARK_AXES for n in range(self.landmarks)]
        self._first_feature = len(self.names)
        self.names += [f"feature_{n}" for n in range(features)]
        self._csv_format = ",%.2f" * self._first_feature + ",%.5f" * features

    def values(self, faces: Sequence[Face], readings: Mapping[int, Reading]) -> Floats:
        """(faces, columns), with NaN for what was not measured."""
        rows = np.full((len(faces), len(self.names)), np.nan, WIDE_TYPE)
        for row, face in zip(rows, faces, strict=True):
            if self.landmarks and face.detail:
                points = LANDMARK_SETS[self.landmarks]
                by_axis = row[: self._first_feature].reshape(len(LANDMARK_AXES), -1)
                by_axis[:2] = face.detail.landmarks_px.take(points, axis=0).T[:2]
                by_axis[2:] = face.detail.landmarks_mm.take(points, axis=0).T
            if self.features and face.track in readings:
                row[self._first_feature :] = readings[face.track].features
        return rows

    def csv_cells(self, row: Floats) -> str:
        """Each comes after a comma."""
        return (self._csv_format % tuple(row.tolist())).replace("nan", "")

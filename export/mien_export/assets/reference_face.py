"""Makes mien's face/reference.json: the average resting face, and how far each state ranges.

Run it as `python -m mien_export.assets.reference_face RAVDESS_FOLDER`. Every state moves with the
reference, so raise FEATURES_VERSION and train again afterwards.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien.analysis.face.eyes import EyeReader
from mien.analysis.face.learnt import REFERENCE_PATH
from mien.analysis.face.mesh import LEFT_EYE_OUTER, RIGHT_EYE_OUTER, Mesh, MeshFitter
from mien.analysis.face.pose import RIGID_PAIRS, RIGID_POINTS, Placement
from mien.analysis.face.states import state_lengths_m
from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats, Pixels
from mien_export.assets.actors import meshes_in, training_clips
from mien_export.datasets.ravdess import Clip

# An adult's, between the outer corners of the eyes.
EYE_SPAN_M = 0.09
# A state reads 0.76, tanh(1), this many deviations of acted speech away from rest.
RANGE_DEVIATIONS = 2.5
# An actor is at rest for this long at the start of a neutral clip, before the speech.
RESTING_S = 0.5
# Every neutral clip is read, and one in so many of the others.
CLIP_STEP = 4
DIGITS = 6


@dataclass(frozen=True, eq=False)
class Face:
    pixels_bgr: Pixels
    mesh: Mesh
    is_resting: bool


def _actors_faces(ravdess: Path) -> list[Face]:
    clips = [
        clip
        for index, clip in enumerate(training_clips(ravdess))
        if clip.emotion == "neutral" or index % CLIP_STEP == 0
    ]
    return list(_faces_in(clips))


def fit_reference(faces: list[Face], read_eyes: EyeReader) -> bytes:
    """The file's content."""
    rigid_m = _average_rigid_points_m([face.mesh for face in faces if face.is_resting])
    lengths_m = _state_lengths_m(faces, rigid_m, read_eyes)
    resting_m = np.median(lengths_m[[face.is_resting for face in faces]], axis=0)
    resting_m[STATE_NAMES.index("gaze_side")] = 0.0  # by symmetry
    deviations_m = np.sqrt(np.square(lengths_m - resting_m).mean(axis=0))
    reference = {
        "rigid_points_m": rigid_m,
        "resting_lengths_m": resting_m,
        "length_ranges_m": RANGE_DEVIATIONS * deviations_m,
    }
    return _as_json(reference)


def _faces_in(clips: list[Clip]) -> Iterator[Face]:
    fit_mesh = MeshFitter()
    for clip in clips:
        for frame, mesh in meshes_in(clip, fit_mesh):
            is_resting = clip.emotion == "neutral" and frame.t < RESTING_S
            yield Face(frame.pixels_bgr, mesh, is_resting)


def _average_rigid_points_m(meshes: list[Mesh]) -> Floats:
    """(rigid points, 3), centred, and the same on both sides."""
    shapes = []
    for mesh in meshes:
        centred = mesh.points[RIGID_PAIRS] - mesh.points[RIGID_POINTS].mean(axis=0)
        eye_span_px = np.linalg.norm(mesh.points[RIGHT_EYE_OUTER] - mesh.points[LEFT_EYE_OUTER])
        shapes.append(centred / eye_span_px)
    pairs_m = EYE_SPAN_M * np.mean(shapes, axis=0)
    mirrored_m = pairs_m[:, ::-1] * [-1, 1, 1]
    symmetric_m: Floats = (pairs_m + mirrored_m) / 2
    return symmetric_m.reshape(-1, 3)


def _state_lengths_m(faces: list[Face], rigid_m: Floats, read_eyes: EyeReader) -> Floats:
    rows = []
    for face in faces:
        placement = Placement.fit(face.mesh.points, rigid_m)
        eyes = read_eyes(face.pixels_bgr, face.mesh, placement)
        rows.append(state_lengths_m(face.mesh, eyes, placement))
    return np.array(rows)


def _as_json(reference: dict[str, Floats]) -> bytes:
    """One line for each array."""
    lines = [
        f'  "{name}": {json.dumps(array.round(DIGITS).tolist())}'
        for name, array in reference.items()
    ]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


if __name__ == "__main__":
    REFERENCE_PATH.write_bytes(fit_reference(_actors_faces(Path(sys.argv[1])), EyeReader()))

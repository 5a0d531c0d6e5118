"""Makes mien's face/reference.json: the average resting face, and how far each state ranges.

Run as `python -m mien_export.assets.reference_face RAVDESS_FOLDER`. Every state moves with it, so raise
FEATURES_VERSION and train again afterwards.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mien.analysis.face.eyes import EyeReader
from mien.analysis.face.measure import REFERENCE_PATH
from mien.analysis.face.mesh import LEFT_EYE_OUTER, RIGHT_EYE_OUTER, Mesh
from mien.analysis.face.pose import RIGID_PAIRS, RIGID_POINTS, Placement
from mien.analysis.face.states import state_lengths_m
from mien.analysis.face.track import Tracker
from mien.analysis.records.observation import STATE_NAMES
from mien.capture.files import read_frames
from mien.common.arrays import Floats, Pixels
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, Clip, read_ravdess

# An adult's, between the outer corners of the eyes.
EYE_SPAN_M = 0.09
# A state reads 0.76, tanh(1), this many deviations of acted speech away from rest.
RANGE_DEVIATIONS = 2.5


def _faces(clips: list[Clip]) -> Iterator[tuple[Mesh, Pixels, bool]]:
    """Each frame's mesh and pixels, and whether it is at rest: a neutral clip before the speech."""
    tracker = Tracker(max_faces=1)
    for clip in clips:
        tracker.reset()
        for frame in read_frames(clip.path):
            for mesh in tracker.step(frame.pixels_bgr, frame.t).values():
                resting = clip.emotion == "neutral" and frame.t < 0.5
                yield mesh, frame.pixels_bgr, resting


def _average_rigid_points_m(meshes: list[Mesh]) -> Floats:
    shapes = [
        (mesh.points[RIGID_PAIRS] - mesh.points[RIGID_POINTS].mean(axis=0))
        / np.linalg.norm(mesh.points[RIGHT_EYE_OUTER] - mesh.points[LEFT_EYE_OUTER])
        for mesh in meshes
    ]
    pairs = EYE_SPAN_M * np.mean(shapes, axis=0)
    symmetric: Floats = (pairs + pairs[:, ::-1] * [-1, 1, 1]) / 2
    return symmetric.reshape(-1, 3)


def make_reference(ravdess: Path) -> dict[str, list[object]]:
    clips = [clip for clip in read_ravdess(ravdess) if clip.actor not in HELD_OUT_ACTORS]
    chosen = [
        clip for index, clip in enumerate(clips) if clip.emotion == "neutral" or index % 4 == 0
    ]
    faces = list(_faces(chosen))
    rigid_m = _average_rigid_points_m([mesh for mesh, _, resting in faces if resting])
    read_eyes, rows = EyeReader(), []
    for mesh, pixels, _ in faces:
        placement = Placement.fit(mesh.points, rigid_m)
        rows.append(state_lengths_m(mesh, read_eyes(pixels, mesh, placement), placement))
    lengths_m = np.array(rows)
    resting_m = np.median(lengths_m[[resting for *_, resting in faces]], axis=0)
    resting_m[STATE_NAMES.index("gaze_side")] = 0.0
    ranges_m = RANGE_DEVIATIONS * np.sqrt(np.square(lengths_m - resting_m).mean(axis=0))
    arrays = {
        "rigid_points_m": rigid_m,
        "resting_lengths_m": resting_m,
        "length_ranges_m": ranges_m,
    }
    return {name: array.round(6).tolist() for name, array in arrays.items()}


if __name__ == "__main__":
    lines = [f'  "{k}": {json.dumps(v)}' for k, v in make_reference(Path(sys.argv[1])).items()]
    REFERENCE_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

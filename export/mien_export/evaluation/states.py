"""Whether the ten states mean what they say, and how far a turned head moves them."""

from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from mien.analysis.expression.labels import index_among
from mien.analysis.face.eyes import EyeReader
from mien.analysis.face.measure import FaceMeasurer
from mien.analysis.face.mesh import MeshFitter
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.imaging.region import Region
from mien.analysis.records.observation import STATE_NAMES
from mien.capture.files import read_frames
from mien.common.arrays import Floats, Pixels
from mien_export.datasets.faces import Dataset
from mien_export.evaluation.counts import Figures
from mien_export.evaluation.head_pose import photos_with_angles
from mien_export.training.clip_samples import ObservedClip

# A state, and the expression that it should tell from neutral, as FER+ and as RAVDESS name it.
TELLS = {"lip_corner_up": ("happiness", "happy"), "brow_raise": ("surprise", "surprised")}
MOST_CROPS = 400
PANS_DEG = (-30, -15, 15, 30)
# Where the mesh model wants the face of a crop that has been scaled to 192 px.
_AROUND_A_CROP = Region(96, 106, 260)


class _StateReader:
    def __init__(self) -> None:
        self._fit, self._eyes, self._measure = MeshFitter(), EyeReader(), FaceMeasurer(CropFormat())

    def __call__(self, picture: Pixels, near: Region) -> list[Floats]:
        """The states, if there is a face."""
        if not (mesh := self._fit(picture, near)):
            return []
        placement = self._measure(picture, mesh).placement
        return [self._measure.states(mesh, self._eyes(picture, mesh, placement), placement)]


def _auc(shown: Floats, neutral: Floats) -> float:
    truth = np.arange(len(shown) + len(neutral)) < len(shown)
    return round(float(roc_auc_score(truth, np.concatenate([shown, neutral]))), 3)


def on_crops(dataset: Dataset) -> Figures:
    faces, read = [*dataset.held_out.values()][-1], _StateReader()

    def states_of(expression: str) -> Floats:
        crops = faces.crops[faces.labels == index_among(dataset.labels, expression)][:MOST_CROPS]
        large = (cv2.resize(crop, (192, 192), interpolation=cv2.INTER_CUBIC) for crop in crops)
        pictures = (
            np.broadcast_to(np.atleast_3d(p), (192, 192, 3)).astype(np.uint8) for p in large
        )
        found = [row for picture in pictures for row in read(picture, _AROUND_A_CROP)]
        return np.array(found).reshape(-1, len(STATE_NAMES))

    neutral, figures = states_of("neutral"), Figures()
    for state, (expression, _) in TELLS.items():
        shown, column = states_of(expression), STATE_NAMES.index(state)
        if len(shown) and len(neutral):
            figures[f"{state}, {expression}"] = _auc(shown[:, column], neutral[:, column])
    return figures


def on_clips(clips: list[ObservedClip]) -> Figures:
    figures = Figures()
    for state, (_, emotion) in TELLS.items():
        column, rest = STATE_NAMES.index(state), [c for c in clips if c.clip.emotion == "neutral"]
        usual = {
            actor: np.mean([c.samples[:, column].mean() for c in rest if c.clip.actor == actor])
            for actor in {c.clip.actor for c in rest}
        }
        groups = [[c for c in clips if c.clip.emotion == emotion], rest]
        means = (np.array([c.samples[:, column].mean() for c in group]) for group in groups)
        peaks = (
            np.array([c.samples[:, column].max() - usual[c.clip.actor] for c in g]) for g in groups
        )
        figures[f"{state}, {emotion}"] = {
            "a clip's mean": _auc(*means),
            "its peak, less the actor's neutral": _auc(*peaks),
        }
    return figures


def drift(folder: Path) -> dict[str, list[float]]:
    """Each state's mean change from a person's frontal photo, at each of PANS_DEG."""
    detect, read = Tracker(max_faces=1).detect, _StateReader()
    found: dict[tuple[str, int], Floats] = {}
    for path, (pan_deg, tilt_deg) in photos_with_angles(folder).items():
        if tilt_deg == 0 and pan_deg in (0, *PANS_DEG):
            picture, series = next(read_frames(path)).pixels_bgr, path.name[: len("person011")]
            for states in (row for near in detect(picture)[:1] for row in read(picture, near)):
                found[series, pan_deg] = states
    changes = [
        [
            states - found[series, 0]
            for (series, pan), states in found.items()
            if pan == pan_deg and (series, 0) in found
        ]
        for pan_deg in PANS_DEG
    ]
    if not all(changes):
        return {}
    means = np.array([np.mean(rows, axis=0) for rows in changes]).round(3)
    return dict(zip(STATE_NAMES, means.T.tolist(), strict=True))

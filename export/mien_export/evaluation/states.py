"""Whether the ten states mean what they say, and how far a turned head moves them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from mien.analysis.expression.labels import index_among
from mien.analysis.face.eyes import EyeReader
from mien.analysis.face.measure import FaceMeasurer
from mien.analysis.face.mesh import Mesh, MeshFitter
from mien.analysis.face.states import state_lengths_m
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.imaging.region import Region
from mien.analysis.observing.pictures import as_bgr
from mien.analysis.records.observation import STATE_NAMES
from mien.capture.files import read_frames
from mien.common.arrays import Floats, Pixels
from mien_export.datasets.faces import Dataset
from mien_export.datasets.ravdess import Clip
from mien_export.evaluation.counts import Figures
from mien_export.evaluation.head_pose import photos_with_angles

MOST_CROPS = 400
PANS_DEG = (-30, -15, 15, 30)
_ENLARGED_PX = 192
# Where the mesh model wants the face of an enlarged crop.
_AROUND_A_CROP = Region(96, 106, 260)
# The start of a Pointing'04 name tells the person and the sitting.
_SITTING = slice(len("person011"))


class _Sign(NamedTuple):
    """A state, and what it should tell from neutral: as FER+ names that, and as RAVDESS does."""

    state: str
    expression: str
    emotion: str

    @property
    def column(self) -> int:
        return STATE_NAMES.index(self.state)


SIGNS = (
    _Sign("lip_corner_up", "happiness", "happy"),
    _Sign("brow_raise", "surprise", "surprised"),
)


class _StateReader:
    def __init__(self) -> None:
        self._tracker = Tracker(max_faces=1)
        self._fit_mesh = MeshFitter()
        self._read_eyes = EyeReader()
        self._measurer = FaceMeasurer(CropFormat())

    def in_crops(self, crops: Pixels) -> Floats:
        """(faces, states), without the crops in which the mesh finds no face."""
        rows = []
        for crop in crops:
            large = cv2.resize(crop, (_ENLARGED_PX, _ENLARGED_PX), interpolation=cv2.INTER_CUBIC)
            picture = as_bgr(np.asarray(large, np.uint8))
            mesh = self._fit_mesh(picture, _AROUND_A_CROP)
            if mesh:
                rows.append(self._states(picture, mesh))
        return np.array(rows).reshape(-1, len(STATE_NAMES))

    def in_photo(self, path: Path) -> Floats | None:
        picture = next(read_frames(path)).pixels_bgr
        self._tracker.reset()
        meshes = list(self._tracker.step(picture, 0, thorough=True).values())
        return self._states(picture, meshes[0]) if meshes else None

    def _states(self, picture: Pixels, mesh: Mesh) -> Floats:
        placement = self._measurer(picture, mesh).placement
        eyes = self._read_eyes(picture, mesh, placement)
        return self._measurer.states(state_lengths_m(mesh, eyes, placement))


def on_crops(dataset: Dataset) -> Figures:
    faces = dataset.test if len(dataset.test) else dataset.validation
    reader = _StateReader()

    def states_of(expression: str) -> Floats:
        shows_it = faces.labels == index_among(dataset.labels, expression)
        return reader.in_crops(faces.crops[shows_it][:MOST_CROPS])

    neutral = states_of("neutral")
    figures: Figures = {}
    for sign in SIGNS:
        shown = states_of(sign.expression)
        if len(shown) and len(neutral):
            auc = _auc(shown[:, sign.column], neutral[:, sign.column])
            figures[f"{sign.state}, {sign.expression}"] = auc
    return figures


def on_clips(states_by_clip: dict[Clip, Floats]) -> Figures:
    """Each clip's states are (frames, states)."""
    figures: Figures = {}
    for sign in SIGNS:
        values = {clip: states[:, sign.column] for clip, states in states_by_clip.items()}
        shown = [clip for clip in values if clip.emotion == sign.emotion]
        neutral = [clip for clip in values if clip.emotion == "neutral"]
        means = {clip: float(values[clip].mean()) for clip in shown + neutral}
        usual = _mean_by_actor({clip: means[clip] for clip in neutral})
        peaks = {clip: float(values[clip].max()) - usual[clip.actor] for clip in shown + neutral}
        measures = {"a clip's mean": means, "its peak, less the actor's neutral": peaks}
        figures[f"{sign.state}, {sign.emotion}"] = {
            title: _auc([measure[clip] for clip in shown], [measure[clip] for clip in neutral])
            for title, measure in measures.items()
        }
    return figures


def drift(folder: Path) -> dict[str, list[float]]:
    """Each state's mean change from a person's frontal photo, at each of PANS_DEG."""
    by_pan = _states_by_pan_and_sitting(folder)
    frontal = by_pan[0]
    mean_changes = []
    for pan_deg in PANS_DEG:
        turned = by_pan[pan_deg]
        changes = [turned[sitting] - frontal[sitting] for sitting in turned if sitting in frontal]
        if not changes:
            return {}
        mean_changes.append(np.mean(changes, axis=0))
    return dict(zip(STATE_NAMES, np.round(mean_changes, 3).T.tolist(), strict=True))


def _states_by_pan_and_sitting(folder: Path) -> dict[int, dict[str, Floats]]:
    reader = _StateReader()
    by_pan: dict[int, dict[str, Floats]] = defaultdict(dict)
    for path, angles in photos_with_angles(folder).items():
        if angles.tilt_deg != 0 or angles.pan_deg not in (0, *PANS_DEG):
            continue
        states = reader.in_photo(path)
        if states is not None:
            by_pan[angles.pan_deg][path.name[_SITTING]] = states
    return by_pan


def _mean_by_actor(values: dict[Clip, float]) -> dict[int, float]:
    by_actor = defaultdict(list)
    for clip, value in values.items():
        by_actor[clip.actor].append(value)
    return {actor: float(np.mean(theirs)) for actor, theirs in by_actor.items()}


def _auc(shown: Floats | Sequence[float], neutral: Floats | Sequence[float]) -> float:
    is_shown = [True] * len(shown) + [False] * len(neutral)
    return round(float(roc_auc_score(is_shown, np.concatenate([shown, neutral]))), 3)

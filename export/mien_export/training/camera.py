"""Fitting the camera's correction on performances, held in check by faces from the web."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.camera import CameraCorrection, RecentFace, correction_inputs
from mien.analysis.expression.classifier import Classifier
from mien.analysis.expression.labels import index_among
from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats, Ints
from mien_export.datasets import ravdess
from mien_export.recipes.cascade import CameraRecipe
from mien_export.training.footage.performances import Performance

# Actors start and end each clip near rest, whatever its label. These are shares of its length.
ACTING_FROM = 0.2
ACTING_UNTIL = 0.85
# Frames that follow each other are nearly the same, once they have been averaged.
FRAME_STRIDE = 2
# RAVDESS's calm counts as neutral, but is often a faint smile.
CALM_WEIGHT = 0.25
FIRST_SHARE = 0.5

_Group = Literal["studio", "room", "calm everyday", "emotional everyday"]


@dataclass(frozen=True, eq=False)
class ClipReading:
    """What RecentFace gives for each frame of a performance."""

    performance: Performance
    label: int
    logits: Floats
    features: Floats
    inputs: Floats


class _Frames(NamedTuple):
    logits: Floats
    inputs: Floats
    labels: Ints
    weights: Floats


def covers_the_clips(labels: tuple[str, ...]) -> bool:
    return all(index_among(labels, expression) is not None for expression in ravdess.EXPRESSIONS)


def read_clips(classifier: Classifier, performances: Sequence[Performance]) -> list[ClipReading]:
    """Less those whose expression the classifier has no label for."""
    readings = []
    for performance in performances:
        label = index_among(classifier.labels, performance.expression)
        if label is None:
            continue
        recent = RecentFace()
        frames = [
            recent.add(classifier.logits(seen.features), seen.features, seen.states, t)
            for t, seen in performance.observations
        ]
        logits, features, inputs = (
            np.array(rows, np.float32) for rows in zip(*frames, strict=True)
        )
        readings.append(ClipReading(performance, label, logits, features, inputs))
    return readings


def fit_correction(
    readings: Sequence[ClipReading], web: WholeBank, web_logits: Floats, recipe: CameraRecipe
) -> CameraCorrection:
    """A multinomial regression on top of the logits. `web` are faces that are not in the bank.

    On the studio's clips alone it learns the studio, and takes everyday talk for surprise.
    """
    groups = [_web_frames(web, web_logits, recipe.web_weight)]
    weights: dict[_Group, float] = {
        "studio": 1.0,
        "room": recipe.room_weight,
        "calm everyday": recipe.everyday_weight,
        "emotional everyday": recipe.everyday_emotions_weight,
    }
    for group, weight in weights.items():
        theirs = [reading for reading in readings if _group_of(reading.performance) == group]
        if theirs:
            groups.append(_acted_frames(theirs, weight, recipe.neutral_weight))
    frames = _Frames(*(np.concatenate(column) for column in zip(*groups, strict=True)))
    return _regress(frames, recipe.penalty)


def _group_of(performance: Performance) -> _Group | None:
    """A mild emotion on an everyday face is in none: it is as much talk as it is an emotion."""
    if performance.setting != "everyday":
        return performance.setting
    if performance.clip.expression == "neutral":
        return "calm everyday"
    return "emotional everyday" if performance.clip.strong else None


def _web_frames(web: WholeBank, logits: Floats, total_weight: float) -> _Frames:
    still = np.zeros(len(STATE_NAMES))
    inputs = np.array([correction_inputs(row, still, still) for row in web.features])
    weights = np.full(len(web.labels), total_weight / len(web.labels))
    return _Frames(logits, inputs, web.labels.astype(int), weights)


def _acted_frames(
    readings: Sequence[ClipReading], total_weight: float, neutral_weight: float
) -> _Frames:
    """The classes all weigh the same, but neutral. Calm everyday faces weigh as they come."""
    rows = [(reading, frame) for reading in readings for frame in _acting_frames(reading)]
    labels = np.array([reading.label for reading, _ in rows])
    weights = np.ones(len(rows))
    if _group_of(readings[0].performance) != "calm everyday":
        clips = [reading.performance.clip for reading, _ in rows]
        weights[[clip.emotion == "calm" for clip in clips]] = CALM_WEIGHT
        weights /= np.bincount(labels, weights)[labels]
        weights[[clip.expression == "neutral" for clip in clips]] *= neutral_weight
    return _Frames(
        logits=np.array([reading.logits[frame] for reading, frame in rows]),
        inputs=np.array([reading.inputs[frame] for reading, frame in rows]),
        labels=labels,
        weights=total_weight * weights / weights.sum(),
    )


def _acting_frames(reading: ClipReading) -> range:
    count = len(reading.logits)
    return range(round(ACTING_FROM * count), round(ACTING_UNTIL * count), FRAME_STRIDE)


def _regress(frames: _Frames, penalty: float) -> CameraCorrection:
    weights = frames.weights[:, None] / frames.weights.sum()
    shape = (frames.inputs.shape[1], frames.logits.shape[1])
    truth = np.eye(shape[1])[frames.labels]
    penalties = np.full((shape[0], 1), penalty)
    penalties[-1] = 0  # the last input is the bias

    def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
        share = values[0]
        planes = values[1:].reshape(shape)
        logs = log_softmax(share * frames.logits + frames.inputs @ planes, axis=1)
        errors = weights * (np.exp(logs) - truth)
        loss = (penalties * planes**2).sum() / 2 - (weights * truth * logs).sum()
        by_share = (errors * frames.logits).sum()
        by_planes = frames.inputs.T @ errors + penalties * planes
        return loss, np.append(by_share, by_planes)

    start = np.append(FIRST_SHARE, np.zeros(shape))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-6).x
    return CameraCorrection(
        share=np.array(best[0], np.float32),
        weights=best[1:].reshape(shape).astype(np.float32),
    )

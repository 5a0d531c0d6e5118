"""Fitting the camera's correction on performances, held in check by faces from the web."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.camera import CameraCorrection, RecentFace, correction_inputs
from mien.analysis.expression.classifier import Classifier
from mien.analysis.expression.labels import index_among
from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats
from mien_export.datasets import ravdess
from mien_export.recipes.cascade import CameraRecipe
from mien_export.training.footage.performances import Performance

# Frames that follow each other are nearly the same, once they have been averaged.
FRAME_STRIDE = 2
# RAVDESS's calm counts as neutral, but is often a faint smile.
CALM_WEIGHT = 0.25
FIRST_SHARE = 0.5
_LEAST_LIKELIHOOD = 1e-12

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
    """`credits` is (frames, labels): how right each answer is, from 0 to 1."""

    logits: Floats
    inputs: Floats
    credits: Floats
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
    label_of = {reading.performance.expression: reading.label for reading in readings}
    weights: dict[_Group, float] = {
        "studio": 1.0,
        "room": recipe.room_weight,
        "calm everyday": recipe.everyday_weight,
        "emotional everyday": recipe.everyday_emotions_weight,
    }
    for group, weight in weights.items():
        theirs = [reading for reading in readings if _group_of(reading.performance) == group]
        if theirs:
            groups.append(_acted_frames(theirs, weight, label_of["neutral"], recipe))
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
    credits = np.eye(logits.shape[1])[web.labels]
    return _Frames(logits, inputs, credits, weights)


def _acted_frames(
    readings: Sequence[ClipReading], total_weight: float, neutral_label: int, recipe: CameraRecipe
) -> _Frames:
    """A label is a whole clip's, but actors begin and end at rest, and talk plainly in between.

    So neutral is partly right for any frame. Otherwise plain talk would be learnt as an emotion.
    """
    rows = [
        (reading, frame)
        for reading in readings
        for frame in range(1, len(reading.logits), FRAME_STRIDE)
    ]
    logits = np.array([reading.logits[frame] for reading, frame in rows])
    inputs = np.array([reading.inputs[frame] for reading, frame in rows])
    credits = np.eye(logits.shape[1])[[reading.label for reading, _ in rows]]
    credits[:, neutral_label] = np.maximum(credits[:, neutral_label], recipe.neutral_credit)
    weights = _frame_weights([reading for reading, _ in rows], recipe.neutral_weight)
    return _Frames(logits, inputs, credits, total_weight * weights / weights.sum())


def _frame_weights(readings: Sequence[ClipReading], neutral_weight: float) -> Floats:
    """The classes all weigh the same, but neutral. Calm everyday faces weigh as they come."""
    weights = np.ones(len(readings))
    if _group_of(readings[0].performance) == "calm everyday":
        return weights
    labels = np.array([reading.label for reading in readings])
    clips = [reading.performance.clip for reading in readings]
    weights[[clip.emotion == "calm" for clip in clips]] = CALM_WEIGHT
    weights /= np.bincount(labels, weights)[labels]
    weights[[clip.expression == "neutral" for clip in clips]] *= neutral_weight
    return weights


def _regress(frames: _Frames, penalty: float) -> CameraCorrection:
    weights = frames.weights[:, None] / frames.weights.sum()
    shape = (frames.inputs.shape[1], frames.logits.shape[1])
    penalties = np.full((shape[0], 1), penalty)
    penalties[-1] = 0  # the last input is the bias

    def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
        share = values[0]
        planes = values[1:].reshape(shape)
        scores = softmax(share * frames.logits + frames.inputs @ planes, axis=1)
        credited = frames.credits * scores + _LEAST_LIKELIHOOD
        likelihoods = credited.sum(axis=1, keepdims=True)
        errors = weights * (scores - credited / likelihoods)
        loss = (penalties * planes**2).sum() / 2 - (weights * np.log(likelihoods)).sum()
        by_share = (errors * frames.logits).sum()
        by_planes = frames.inputs.T @ errors + penalties * planes
        return loss, np.append(by_share, by_planes)

    start = np.append(FIRST_SHARE, np.zeros(shape))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-6).x
    return CameraCorrection(
        share=np.array(best[0], np.float32),
        weights=best[1:].reshape(shape).astype(np.float32),
    )

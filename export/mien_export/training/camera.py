"""Fitting the camera's correction on acted clips, held in check by faces from the web."""

from collections.abc import Sequence
from dataclasses import dataclass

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
from mien_export.training.clip_samples import ObservedClip

# Actors start and end each clip near rest, whatever its label.
ACTING_SHARES = (0.2, 0.85)
# RAVDESS's calm counts as neutral, but is often a faint smile.
CALM_WEIGHT = 0.25


@dataclass(frozen=True, eq=False)
class ClipReading:
    """What the correction is given in each frame of a clip."""

    clip: ravdess.Clip
    label: int
    logits: Floats
    inputs: Floats


def covers_the_clips(labels: tuple[str, ...]) -> bool:
    return all(index_among(labels, expression) is not None for expression in ravdess.EXPRESSIONS)


def read_clips(classifier: Classifier, clips: Sequence[ObservedClip]) -> list[ClipReading]:
    readings = []
    for observed in clips:
        if (label := index_among(classifier.labels, observed.clip.expression)) is not None:
            recent = RecentFace()
            frames = [
                recent.add(classifier.logits(seen.features), seen.features, seen.states, t)
                for t, seen in observed.observations
            ]
            logits, inputs = map(np.array, zip(*frames, strict=True))
            readings.append(ClipReading(observed.clip, label, logits, inputs))
    return readings


def _acted_frames(
    readings: Sequence[ClipReading], neutral_weight: float
) -> tuple[Floats, Floats, Ints, Floats]:
    """Logits, inputs, labels and weights. Every class weighs the same, but neutral."""
    rows = [
        (r.logits[frame], r.inputs[frame], r.label, CALM_WEIGHT if r.clip.emotion == "calm" else 1)
        for r in readings
        for frame in range(*(round(share * len(r.logits)) for share in ACTING_SHARES))
    ]
    logits, inputs, labels, weights = map(np.array, zip(*rows, strict=True))
    weights = weights / np.bincount(labels, weights)[labels]
    neutral = [reading.label for reading in readings if reading.clip.expression == "neutral"]
    weights[np.isin(labels, neutral)] *= neutral_weight
    return logits, inputs, labels, weights / weights.sum()


def fit_correction(
    readings: Sequence[ClipReading], web: WholeBank, web_logits: Floats, recipe: CameraRecipe
) -> CameraCorrection:
    """A multinomial regression on top of the logits. `web` are faces that are not in the bank.

    On the clips alone it learns the studio, and takes most other neutral faces for sad or angry.
    """
    still = np.zeros(len(STATE_NAMES))
    web_inputs = np.array([correction_inputs(row, still, still) for row in web.features])
    web_weights = np.full(len(web.labels), recipe.web_weight / len(web.labels))
    logits, inputs, labels, weights = (
        np.concatenate(pair)
        for pair in zip(
            _acted_frames(readings, recipe.neutral_weight),
            (web_logits, web_inputs, web.labels, web_weights),
            strict=True,
        )
    )
    weights, truth = weights[:, None] / weights.sum(), np.eye(logits.shape[1])[labels.astype(int)]
    shape = (inputs.shape[1], logits.shape[1])
    penalties = np.append(np.full(shape[0] - 1, recipe.penalty), 0)[:, None]

    def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
        share, planes = values[0], values[1:].reshape(shape)
        logs = log_softmax(share * logits + inputs @ planes, axis=1)
        errors = weights * (np.exp(logs) - truth)
        loss = (penalties * planes**2).sum() / 2 - (weights * truth * logs).sum()
        return loss, np.append((errors * logits).sum(), inputs.T @ errors + penalties * planes)

    start = np.append(0.5, np.zeros(shape))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-7).x
    return CameraCorrection(
        np.array(best[0], np.float32), best[1:].reshape(shape).astype(np.float32)
    )

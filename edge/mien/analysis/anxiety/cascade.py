"""Linear SVMs that dismiss clearly calm windows, then an RBF SVM for the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mien.analysis.anxiety.features import WINDOW_FEATURES
from mien.analysis.records.observation import HIDDEN_STATES, Obstruction
from mien.common.arrays import Floats
from mien.common.shapes import check_shapes

# The bias of a plane that has learnt nothing, and so never finds a sign.
NO_EVIDENCE_LOGIT = -20.0
_PLANE_OF = {obstruction: row for row, obstruction in enumerate(HIDDEN_STATES)}


class Dismissal(NamedTuple):
    stage: int
    logit: float


@dataclass(frozen=True, eq=False)
class Cascade:
    """Each stage's output is a calibrated logit. `typical_baseline` is the average person's.

    `rbf_axes` picks the RBF stage's features, and divides them by its kernel's width.
    `stranger_bias` is added as far as a person's own baseline is not known.
    A face with a hidden part is judged by a linear SVM on the rest: `hidden_weights` has a row for
    each of HIDDEN_STATES.
    """

    typical_baseline: Floats
    calm_centre: Floats
    scales: Floats
    stage_weights: Floats
    stage_biases: Floats
    dismiss_below: Floats
    rbf_axes: Floats
    support_vectors: Floats
    support_weights: Floats
    bias: Floats
    stranger_bias: Floats
    hidden_weights: Floats
    hidden_biases: Floats

    def __post_init__(self) -> None:
        sizes = check_shapes(
            typical_baseline=(self.typical_baseline, "f", "sample_width"),
            calm_centre=(self.calm_centre, "f", "features"),
            scales=(self.scales, "f", "features"),
            stage_weights=(self.stage_weights, "f", "stages features"),
            stage_biases=(self.stage_biases, "f", "stages"),
            dismiss_below=(self.dismiss_below, "f", "stages"),
            rbf_axes=(self.rbf_axes, "f", "features chosen"),
            support_vectors=(self.support_vectors, "f", "vectors chosen"),
            support_weights=(self.support_weights, "f", "vectors"),
            bias=(self.bias, "f", ""),
            stranger_bias=(self.stranger_bias, "f", ""),
            hidden_weights=(self.hidden_weights, "f", "parts features"),
            hidden_biases=(self.hidden_biases, "f", "parts"),
        )
        if (sizes["features"], sizes["parts"]) != (WINDOW_FEATURES, len(HIDDEN_STATES)):
            raise ValueError(
                f"the cascade takes {sizes['features']} features and {sizes['parts']} hidden parts,"
                f" not {WINDOW_FEATURES} and {len(HIDDEN_STATES)}"
            )

    def standardize(self, features: Floats) -> Floats:
        """Features as the stages take them: 0 is no shift, and the usual amount of all else."""
        return ((features - self.calm_centre) * self.scales).astype(np.float32)

    def logit(self, standardized: Floats, obstruction: Obstruction | None = None) -> float:
        """Of one window, from the first stage that can decide it."""
        if obstruction not in HIDDEN_STATES and (dismissal := self.dismissal(standardized)):
            return dismissal.logit
        return float(self.last_logits(standardized[None], obstruction)[0])

    def dismissal(self, standardized: Floats) -> Dismissal | None:
        """By the first linear stage that finds the window clearly calm, if any does."""
        for stage, limit in enumerate(self.dismiss_below.tolist()):
            logit = float(self.stage_weights[stage] @ standardized + self.stage_biases[stage])
            if logit < limit:
                return Dismissal(stage, logit)
        return None

    def last_logits(self, standardized: Floats, obstruction: Obstruction | None = None) -> Floats:
        """Of (windows, features), with none dismissed."""
        if obstruction in _PLANE_OF:
            row = _PLANE_OF[obstruction]
            return np.asarray(standardized @ self.hidden_weights[row] + self.hidden_biases[row])
        points = standardized @ self.rbf_axes
        squares = np.square(points).sum(axis=1, keepdims=True)
        square_distances = squares - 2 * points @ self.support_vectors.T + self._support_squares
        return np.asarray(np.exp(-square_distances) @ self.support_weights + self.bias)

    @cached_property
    def _support_squares(self) -> Floats:
        return np.asarray(np.square(self.support_vectors).sum(axis=1))

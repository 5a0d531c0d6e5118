"""Linear SVMs that dismiss clearly calm windows, then an RBF SVM for the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien.analysis.anxiety.windows import WINDOW_FEATURES
from mien.common.arrays import Floats
from mien.common.shapes import check_shapes


@dataclass(frozen=True, eq=False)
class Cascade:
    """Each stage's output is a calibrated logit. `typical_baseline` is the average person's.

    `rbf_axes` picks the RBF stage's features, and divides them by its kernel's width. The
    `covered` SVM judges a face with a hand at it, by the eyelids and brows alone.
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
    covered_weights: Floats
    covered_bias: Floats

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
            covered_weights=(self.covered_weights, "f", "features"),
            covered_bias=(self.covered_bias, "f", ""),
        )
        if sizes["features"] != WINDOW_FEATURES:
            raise ValueError(
                f"the cascade takes {sizes['features']} features, not {WINDOW_FEATURES}"
            )

    @cached_property
    def _support_squares(self) -> Floats:
        return np.asarray(np.square(self.support_vectors).sum(axis=1))

    def standardize(self, features: Floats) -> Floats:
        """Features as the stages take them: 0 is no shift, and the usual amount of all else."""
        return ((features - self.calm_centre) * self.scales).astype(np.float32)

    def dismissal(self, window: Floats) -> tuple[int, float] | None:
        """The first linear stage that dismisses a standardized window, if any, and its logit."""
        for stage, limit in enumerate(self.dismiss_below.tolist()):
            if (
                logit := float(self.stage_weights[stage] @ window + self.stage_biases[stage])
            ) < limit:
                return stage, logit
        return None

    def last_logits(self, windows: Floats, covered: bool = False) -> Floats:
        """Of (windows, features) standardized windows, with none dismissed."""
        if covered:
            return windows @ self.covered_weights + self.covered_bias
        points = windows @ self.rbf_axes
        closeness = 2 * points @ self.support_vectors.T - self._support_squares
        closeness -= np.square(points).sum(axis=1, keepdims=True)
        logits: Floats = np.exp(closeness) @ self.support_weights + self.bias
        return logits

    def logit(self, window: Floats, covered: bool = False) -> float:
        dismissed = None if covered else self.dismissal(window)
        return dismissed[1] if dismissed else float(self.last_logits(window[None], covered)[0])

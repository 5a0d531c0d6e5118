"""How right, and how well calibrated, a set of scores is."""

import numpy as np
from pydantic import BaseModel
from sklearn.metrics import confusion_matrix

from mien.common.arrays import Bools, Floats, Ints

CALIBRATION_BINS = 15


class Outcome(BaseModel):
    """The bundle on one split. `confusion` has a row for each true label."""

    confusion: list[list[int]]
    calibration_error: float

    @property
    def faces(self) -> int:
        return int(np.sum(self.confusion))

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.faces)


def calibration_error(
    scores: Floats, hits: Bools | Ints, bin_count: int, weights: Floats | None = None
) -> float:
    """The mean gap between a score and the share of `hits`, over bins of like scores."""
    if weights is None:
        weights = np.ones(len(scores))
    bins = np.minimum(scores * bin_count, bin_count - 1).astype(np.intp)
    gaps = np.bincount(bins, weights=weights * (scores - hits))
    return float(np.abs(gaps).sum() / weights.sum())


def outcome_of(scores: Floats, labels: Ints) -> Outcome:
    """The calibration error is that of the top score."""
    predicted = scores.argmax(axis=1)
    error = calibration_error(scores.max(axis=1), predicted == labels, CALIBRATION_BINS)
    return Outcome(
        confusion=confusion_matrix(labels, predicted, labels=range(scores.shape[1])).tolist(),
        calibration_error=round(error, 4),
    )

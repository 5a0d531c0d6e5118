"""How right, and how well calibrated, a set of scores is."""

import numpy as np
from pydantic import BaseModel
from sklearn.metrics import confusion_matrix

from mien.common.arrays import Floats, Ints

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


def outcome_of(scores: Floats, labels: Ints) -> Outcome:
    """The calibration error is the mean gap between the top score and accuracy, over bins."""
    predicted = scores.argmax(axis=1)
    confidence = scores.max(axis=1)
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    gaps = np.bincount(bins, weights=confidence - (predicted == labels))
    return Outcome(
        confusion=confusion_matrix(labels, predicted, labels=range(scores.shape[1])).tolist(),
        calibration_error=round(float(np.abs(gaps).sum() / len(labels)), 4),
    )

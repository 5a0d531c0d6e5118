"""How right, and how well calibrated, a set of scores is."""

import numpy as np
from sklearn.metrics import confusion_matrix

from mien.common.arrays import Floats, Ints
from mien_export.report.model import Outcome

CALIBRATION_BINS = 15


def outcome_of(scores: Floats, labels: Ints) -> Outcome:
    """The calibration error is the mean gap between the top score and accuracy, over bins."""
    predicted, confidence = scores.argmax(axis=1), scores.max(axis=1)
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    gaps = np.bincount(bins, confidence - (predicted == labels))
    return Outcome(
        confusion=confusion_matrix(labels, predicted, labels=range(scores.shape[1])).tolist(),
        calibration_error=round(float(np.abs(gaps).sum() / len(labels)), 4),
    )

import numpy as np
import pytest

from mien_export.evaluation.outcome import outcome_of


@pytest.mark.parametrize(("right_share", "error"), [(0.8, 0), (0.5, 0.3), (1, 0.2)])
def test_calibration_error_is_the_gap_between_score_and_accuracy(right_share, error):
    labels = (np.arange(100) >= 100 * right_share).astype(int)
    outcome = outcome_of(np.tile([0.8, 0.2], (100, 1)), labels)
    assert (outcome.accuracy, outcome.calibration_error) == pytest.approx((right_share, error))

import numpy as np
import pytest

from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.examples import Examples
from mien.common.arrays import unit_length

LOGITS = np.array([3.0, 0.0, 0.0])
AXES = np.eye(48, dtype=np.float32)
TAUGHT = Examples(AXES[:1], np.array([2]))


def test_the_taught_face_itself_is_decided_by_its_example():
    assert TAUGHT.scores(LOGITS, AXES[0]) == pytest.approx([0, 0, 1])


def test_a_fine_feature_sets_a_face_apart_more_than_a_coarse_one():
    coarsely_other = unit_length(AXES[0] + 0.2 * AXES[1])
    finely_other = unit_length(AXES[0] + 0.2 * AXES[40])
    assert TAUGHT.scores(LOGITS, coarsely_other).argmax() == 2
    assert TAUGHT.scores(LOGITS, finely_other) == pytest.approx(softmax(LOGITS))


def test_a_longer_example_reaches_further():
    face = unit_length(AXES[0] + 0.4 * AXES[1])
    longer = Examples(1.05 * TAUGHT.features, TAUGHT.labels)
    assert TAUGHT.scores(LOGITS, face).argmax() == 0
    assert longer.scores(LOGITS, face).argmax() == 2

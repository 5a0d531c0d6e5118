import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.expression.classifier import TrackLogits
from mien.analysis.expression.local_svm import local_decisions
from mien.analysis.records.results import Expression
from mien.common.arrays import unit_length


@pytest.fixture(scope="module")
def faces(bundle):
    """The features of 200 training faces."""
    bank = bundle.classifier.model.bank
    rows = np.random.default_rng(0).integers(len(bank.labels), size=200)
    return unit_length(bank.decode(rows))


def test_neighbours_of_one_class_need_no_fit():
    rows = np.eye(3, dtype=np.float32)
    decisions = local_decisions(rows, np.array([2, 2, 2]), np.ones(4), rows[0])
    assert decisions.tolist() == [-1, -1, 1, -1]


@given(st.integers(0, 1000))
def test_the_svm_sides_with_the_query_and_rules_out_absent_classes(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 2], 20)
    rows = (np.eye(8)[labels] + rng.normal(0, 0.1, (40, 8))).astype(np.float32)
    decisions = local_decisions(rows, labels, np.ones(3, np.float32), rows[-1])
    assert decisions[2] > 0 > decisions[0]
    assert decisions[1] == pytest.approx(-1, abs=1e-3)


@pytest.mark.parametrize("rule", ["svm", "vote"])
def test_a_track_has_the_classifiers_own_logits_at_ticks(bundle, faces, rule):
    model = bundle.classifier.model
    model = dataclasses.replace(model, search=model.search.model_copy(update={"rule": rule}))
    classifier = dataclasses.replace(bundle.classifier, model=model)
    track = TrackLogits(classifier)
    for features in unit_length(faces[0] + 0.1 * faces[:20]):
        assert np.array_equal(track(features, is_tick=True), classifier.logits(features))


def test_a_face_that_changes_between_ticks_is_fitted_again_at_once(bundle, faces):
    track = TrackLogits(bundle.classifier)
    track(faces[0], is_tick=True)
    unlike = faces[np.argmin(faces @ faces[0])]
    assert np.array_equal(track(unlike, is_tick=False), bundle.classifier.logits(unlike))


def test_between_ticks_the_last_fit_follows_a_small_change(bundle, faces):
    followed_errors = []
    held_errors = []
    for features, other in zip(faces, faces[::-1], strict=True):
        track = TrackLogits(bundle.classifier)
        held = track(features, is_tick=True)
        changed = unit_length(features + 0.2 * other)
        true = bundle.classifier.logits(changed)
        followed_errors.append(np.abs(track(changed, is_tick=False) - true).max())
        held_errors.append(np.abs(held - true).max())
    assert 0 < np.mean(followed_errors) < 0.9 * np.mean(held_errors)


@given(st.lists(st.floats(1e-9, 1), min_size=2, max_size=12))
def test_printed_scores_sum_to_one_and_agree_with_the_label(weights):
    scores = {str(index): weight / sum(weights) for index, weight in enumerate(weights)}
    printed = Expression(scores).as_dict()
    assert sum(printed["scores"].values()) == pytest.approx(1, abs=1e-9)
    assert printed["scores"][printed["label"]] == max(printed["scores"].values())

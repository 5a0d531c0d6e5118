"""The device's own solver, search and SIFT, against scikit-learn, exact search and OpenCV."""

import cv2
import numpy as np
import pytest
from sklearn.svm import LinearSVC

from mien.analysis.expression.bovw import BagOfWords, BovwSettings
from mien.analysis.expression.local_svm import local_decisions
from mien.analysis.imaging.sift import SiftGrid
from mien_export.evaluation.exact import Examples, device_label
from mien_export.evaluation.outcome import outcome_of
from mien_export.packing.compress import compress_bank
from mien_export.recipes.recipe import BovwRecipe
from mien_export.training.vocabulary import learn_vocabulary


def test_the_local_svm_is_scikit_learns(bundle, trained):
    model, errors = bundle.classifier.model, []
    for query in trained.validation.features[::60].astype(np.float32):
        rows = model.bank.search(query, model.search.neighbours, model.search.scanned_rows)
        neighbours, labels = model.bank.decode(rows), model.bank.labels[rows]
        ours = local_decisions(neighbours, labels, model.costs, query)
        for label in np.unique(labels)[len(set(labels)) == 1 :]:
            # A large intercept_scaling leaves liblinear's intercept all but unpenalized.
            svm = LinearSVC(C=1, dual=False, intercept_scaling=100, tol=1e-8)
            svm.fit(neighbours.astype(float), labels == label, sample_weight=model.costs[labels])
            errors.append(abs(svm.decision_function(query[None])[0] - ours[label]))
    assert len(errors) > 50
    assert np.mean(errors) < 0.01
    assert max(errors) < 0.1


def test_the_reports_exact_svm_is_the_devices_on_the_same_rows(bundle, trained):
    rows, queries = (b.features.astype(np.float32) for b in (trained.bank, trained.validation))
    examples, queries, costs = Examples(rows, trained.bank.labels), queries[:100], np.ones(8)
    nearest = examples.nearest(queries, 50)
    found = [device_label(*around, costs) for around in examples.neighbourhoods(queries, nearest)]
    searched = [trained.bank.search(query, 50, 0) for query in queries]
    assert np.mean([len({*a} & {*b}) for a, b in zip(nearest, searched, strict=True)]) > 49.9
    wanted = [
        local_decisions(rows[near], examples.labels[near], costs, query, 60).argmax()
        for near, query in zip(nearest, queries, strict=True)
    ]
    assert found == wanted


def test_compressed_rows_stay_close_and_keep_their_labels(trained, recipe):
    bank, kept, errors = compress_bank(trained.bank, recipe.bank, seed=0), [], []
    for feature, label in zip(
        trained.bank.features[::100], trained.bank.labels[::100], strict=True
    ):
        found = bank.search(feature.astype(np.float32), 1, scanned=2000)
        errors.append(np.linalg.norm(bank.decode(found)[0] - feature))
        kept.append(bank.labels[found[0]] == label)
    assert (np.mean(errors) < 0.1, max(errors) < 0.25) == (True, True)  # the rows' length is 1
    assert np.mean(kept) > 0.99  # FER has copies of one face with different labels


def test_dense_sift_is_opencvs(fer):
    grid, crop = SiftGrid(step_px=4, cells_px=[6]), fer.train.crops[0]
    # OpenCV's cell is 1.5 times a keypoint's size.
    points = [cv2.KeyPoint(x, y, 4, 0) for y, x in grid.places() * 48 - 0.5]
    theirs = cv2.SIFT.create(sigma=1.1).compute(crop, points)[1]
    cosines = grid.describe(crop) @ (theirs / np.linalg.norm(theirs, axis=1, keepdims=True)).T
    assert cosines.diagonal().min() > 0.9
    assert (cosines.argmax(axis=1) == np.arange(len(points))).mean() > 0.95


def test_the_forest_finds_the_words_that_exact_search_does(fer, tmp_path):
    vocabulary = learn_vocabulary(BovwRecipe(words=[60, 50, 40, 30]), fer.train.crops, 0, tmp_path)
    exact, forest, again = (
        BagOfWords(vocabulary, BovwSettings(trees=trees))(fer.test.crops[0]) for trees in (0, 4, 4)
    )
    assert len(exact) == 60 + 4 * 50 + 9 * 40 + 16 * 30
    assert set(exact) == {0, 1}
    assert (exact * forest).sum() / exact.sum() > 0.9
    assert (forest == again).all()


@pytest.mark.parametrize(("right_share", "error"), [(0.8, 0), (0.5, 0.3), (1, 0.2)])
def test_calibration_error_is_the_gap_between_score_and_accuracy(right_share, error):
    labels = (np.arange(100) >= 100 * right_share).astype(int)
    outcome = outcome_of(np.tile([0.8, 0.2], (100, 1)), labels)
    assert (outcome.accuracy, outcome.calibration_error) == pytest.approx((right_share, error))

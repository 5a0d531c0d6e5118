"""The device's own solver, search and SIFT, against scikit-learn, exact search and OpenCV."""

import cv2
import numpy as np
from sklearn.svm import LinearSVC

from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.bovw import BagOfWords, BovwSettings
from mien.analysis.expression.local_svm import local_decisions
from mien.analysis.imaging.sift import SiftGrid
from mien.common.arrays import unit_length
from mien_export.evaluation.exact import Examples, device_label
from mien_export.packing.compress import compress_bank
from mien_export.recipes.recipe import BovwRecipe
from mien_export.training.vocabulary import learn_vocabulary


def test_the_local_svm_is_scikit_learns(bundle, trained):
    model = bundle.classifier.model
    errors = []
    for query in trained.validation.features[::60].astype(np.float32):
        rows = model.bank.search(query, model.search.neighbours, model.search.scanned_rows)
        neighbours = model.bank.decode(rows)
        labels = model.bank.labels[rows]
        if len(set(labels)) == 1:
            continue
        ours = local_decisions(neighbours, labels, model.costs, query)
        for label in np.unique(labels):
            # A large intercept_scaling leaves liblinear's intercept all but unpenalized.
            svm = LinearSVC(C=1, dual=False, intercept_scaling=100, tol=1e-8)
            svm.fit(neighbours.astype(float), labels == label, sample_weight=model.costs[labels])
            errors.append(abs(svm.decision_function(query[None])[0] - ours[label]))
    assert len(errors) > 50
    assert np.mean(errors) < 0.01
    assert max(errors) < 0.1


def test_the_reports_exact_svm_is_the_devices_on_the_same_rows(trained):
    rows = unit_length(trained.bank.features.astype(np.float32))
    queries = unit_length(trained.validation.features[:100].astype(np.float32))
    examples = Examples(rows, trained.bank.labels)
    bank = WholeBank(rows, trained.bank.labels)
    costs = np.ones(8)
    nearest = examples.nearest(queries, 50)
    found = [device_label(around, costs) for around in examples.neighbourhoods(queries, 50)]
    searched = [bank.search(query, 50, 0) for query in queries]
    assert np.mean([len({*a} & {*b}) for a, b in zip(nearest, searched, strict=True)]) > 49.9
    wanted = [
        local_decisions(rows[near], examples.labels[near], costs, query, 60).argmax()
        for near, query in zip(nearest, queries, strict=True)
    ]
    assert found == wanted


def test_compressed_rows_stay_close_and_keep_their_labels(trained, recipe):
    bank = compress_bank(trained.bank, recipe.bank, seed=0)
    kept = []
    errors = []
    features = trained.bank.features[::100]
    labels = trained.bank.labels[::100]
    for feature, label in zip(features, labels, strict=True):
        found = bank.search(feature.astype(np.float32), 1, scanned=2000)
        errors.append(np.linalg.norm(bank.decode(found)[0] - feature))
        kept.append(bank.labels[found[0]] == label)
    assert np.mean(errors) < 0.1  # the rows' length is 1
    assert max(errors) < 0.25
    assert np.mean(kept) > 0.99  # FER has copies of one face with different labels


def test_dense_sift_is_opencvs(fer):
    grid = SiftGrid(step_px=4, cells_px=[6])
    crop = fer.train.crops[0]
    # OpenCV's cell is 1.5 times a keypoint's size.
    points = [cv2.KeyPoint(x, y, 4, 0) for y, x in grid.places() * 48 - 0.5]
    theirs = cv2.SIFT.create(sigma=1.1).compute(crop, points)[1]
    cosines = grid.describe(crop) @ (theirs / np.linalg.norm(theirs, axis=1, keepdims=True)).T
    assert cosines.diagonal().min() > 0.9
    assert (cosines.argmax(axis=1) == np.arange(len(points))).mean() > 0.95


def test_the_forest_finds_the_words_that_exact_search_does(fer, tmp_path):
    vocabulary = learn_vocabulary(BovwRecipe(words=[60, 50, 40, 30]), fer.train.crops, 0, tmp_path)
    exact, forest, again = (
        BagOfWords(vocabulary, BovwSettings(trees=trees))(fer.train.crops[0]) for trees in (0, 4, 4)
    )
    assert len(exact) == 60 + 4 * 50 + 9 * 40 + 16 * 30
    assert set(exact) == {0, 1}
    assert (exact * forest).sum() / exact.sum() > 0.9
    assert (forest == again).all()

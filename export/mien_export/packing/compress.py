"""From the bank's whole rows to the classifier that a recipe asks for."""

import math
from typing import NamedTuple

import faiss
import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.svm import LinearSVC

from mien.analysis.expression.bank import Bank, WholeBank
from mien.analysis.expression.classifier import Classifier, GlobalModel, LocalModel, Search
from mien.common.arrays import Floats, Ints
from mien_export.recipes.recipe import BankRecipe, ClassifierRecipe, Recipe

MOST_CODEWORDS = 256
K_MEANS_ITERATIONS = 15
# Lists then grow as slowly as their number, and so does a search's time.
LISTS_PER_ROOT_OF_ROWS = 2.0
# The floor keeps a few faces, all of them right, from making every score 0 or 1.
TEMPERATURE_RANGE = (0.2, 5)


class Clusters(NamedTuple):
    centres: Floats
    centre_of_row: Ints


def k_means(rows: Floats, count: int, seed: int) -> Clusters:
    rows = np.ascontiguousarray(rows)
    means = faiss.Kmeans(
        rows.shape[1], count, niter=K_MEANS_ITERATIONS, seed=seed, min_points_per_centroid=1
    )
    means.train(rows)
    _, nearest = means.assign(rows)
    return Clusters(np.asarray(means.centroids), np.asarray(nearest))


def compress_bank(whole: WholeBank, recipe: BankRecipe, seed: int) -> Bank:
    """Sort the rows into inverted lists, and product-quantize each one's offset from its list."""
    features = whole.features.astype(np.float32)
    rows = len(features)
    list_count = recipe.lists or round(LISTS_PER_ROOT_OF_ROWS * math.sqrt(rows))
    centroids, list_of_row = k_means(features, min(list_count, rows), seed)
    slices = np.split(features - centroids[list_of_row], recipe.code_bytes, axis=1)
    quantized = [k_means(values, min(MOST_CODEWORDS, rows), seed) for values in slices]
    codes = np.column_stack([clusters.centre_of_row for clusters in quantized])
    order = np.argsort(list_of_row, kind="stable")
    return Bank(
        centroids=centroids,
        list_sizes=np.bincount(list_of_row, minlength=len(centroids)).astype(np.uint32),
        codebooks=np.array([clusters.centres for clusters in quantized]),
        codes=codes.astype(np.uint8)[order],
        labels=whole.labels[order],
    )


def class_costs(labels: Ints, recipe: ClassifierRecipe) -> Floats:
    counts = np.bincount(labels)
    return np.asarray(recipe.cost * (counts.mean() / counts) ** recipe.class_balance, np.float32)


def _global_model(whole: WholeBank, recipe: ClassifierRecipe) -> GlobalModel:
    costs = class_costs(whole.labels, recipe)
    svm = LinearSVC(dual=False).fit(
        whole.features.astype(np.float32), whole.labels, sample_weight=costs[whole.labels]
    )
    planes = np.column_stack([svm.coef_, svm.intercept_]).astype(np.float32)
    if len(planes) == 1:  # for two classes it fits only the second one's
        planes = np.vstack([-planes, planes])
    return GlobalModel(weights=planes[:, :-1].T.copy(), biases=planes[:, -1].copy())


def _local_model(bank: Bank | WholeBank, recipe: ClassifierRecipe) -> LocalModel:
    search = Search(
        rule="vote" if recipe.kind == "knn" else "svm",
        neighbours=recipe.neighbours,
        scanned_rows=recipe.scanned_rows,
    )
    return LocalModel(bank, class_costs(bank.labels, recipe), search)


def exact_model(whole: WholeBank, recipe: Recipe) -> LocalModel | GlobalModel:
    """The recipe's classifier with nothing compressed."""
    if recipe.classifier.kind == "global":
        return _global_model(whole, recipe.classifier)
    return _local_model(whole, recipe.classifier)


def make_model(whole: WholeBank, recipe: Recipe) -> LocalModel | GlobalModel:
    """The recipe's classifier as it goes into a bundle."""
    if not recipe.classifier.compresses_the_bank:
        return exact_model(whole, recipe)
    return _local_model(compress_bank(whole, recipe.bank, recipe.seed), recipe.classifier)


def all_decisions(model: LocalModel | GlobalModel, queries: Floats) -> Floats:
    return np.array([model.decisions(query) for query in queries.astype(np.float32)])


def calibrated(
    labels: tuple[str, ...], model: LocalModel | GlobalModel, validation: WholeBank
) -> tuple[Classifier, Floats]:
    """With the temperature that suits the validation faces best; and their logits."""
    decisions = all_decisions(model, validation.features)

    def cross_entropy(temperature: float) -> float:
        logs = log_softmax(decisions / temperature, axis=1)
        return -float(logs[np.arange(len(logs)), validation.labels].mean())

    best = minimize_scalar(cross_entropy, bounds=TEMPERATURE_RANGE, method="bounded")
    temperature = round(float(best.x), 3)
    return Classifier(labels, model, temperature), decisions / temperature

"""From the bank's whole rows to the classifier that a recipe asks for."""

import math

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
# Lists then grow as slowly as their number, and so does a search's time.
LISTS_PER_ROOT_OF_ROWS = 2.0


def _k_means(rows: Floats, count: int, seed: int) -> tuple[Floats, Ints]:
    rows = np.ascontiguousarray(rows)
    means = faiss.Kmeans(rows.shape[1], count, niter=15, seed=seed, min_points_per_centroid=1)
    means.train(rows)
    return np.asarray(means.centroids), np.asarray(means.assign(rows)[1])


def compress_bank(whole: WholeBank, recipe: BankRecipe, seed: int) -> Bank:
    features = whole.features.astype(np.float32)
    lists = recipe.lists or round(LISTS_PER_ROOT_OF_ROWS * math.sqrt(len(features)))
    centroids, list_of_row = _k_means(features, min(lists, len(features)), seed)
    parts = np.split(features - centroids[list_of_row], recipe.code_bytes, axis=1)
    quantized = [_k_means(part, min(MOST_CODEWORDS, len(features)), seed) for part in parts]
    order = np.argsort(list_of_row, kind="stable")
    return Bank(
        centroids=centroids,
        list_sizes=np.bincount(list_of_row, minlength=len(centroids)).astype(np.uint32),
        codebooks=np.array([codebook for codebook, _ in quantized]),
        codes=np.column_stack([codes for _, codes in quantized]).astype(np.uint8)[order],
        labels=whole.labels[order],
    )


def class_costs(labels: Ints, recipe: ClassifierRecipe) -> Floats:
    counts = np.bincount(labels)
    return np.asarray(recipe.cost * (counts.mean() / counts) ** recipe.class_balance, np.float32)


def _global_model(whole: WholeBank, costs: Floats) -> GlobalModel:
    svm = LinearSVC(dual=False).fit(
        whole.features.astype(np.float32), whole.labels, sample_weight=costs[whole.labels]
    )
    signs = np.array([[-1], [1]] if len(costs) == 2 else 1)  # for two classes it fits one plane
    planes = (signs * np.column_stack([svm.coef_, svm.intercept_])).astype(np.float32)
    return GlobalModel(planes[:, :-1].T.copy(), planes[:, -1].copy())


def make_model(
    whole: WholeBank, recipe: Recipe, compressed: bool = True
) -> LocalModel | GlobalModel:
    wanted, costs = recipe.classifier, class_costs(whole.labels, recipe.classifier)
    if wanted.kind == "global":
        return _global_model(whole, costs)
    exact = wanted.kind == "exact" or not compressed
    search = Search(
        rule="vote" if wanted.kind == "knn" else "svm",
        neighbours=wanted.neighbours,
        scanned_rows=wanted.scanned_rows,
    )
    return LocalModel(
        whole if exact else compress_bank(whole, recipe.bank, recipe.seed), costs, search
    )


def all_decisions(model: LocalModel | GlobalModel, queries: Floats) -> Floats:
    return np.array([model.decisions(query) for query in queries.astype(np.float32)])


def calibrated(
    labels: tuple[str, ...], model: LocalModel | GlobalModel, validation: WholeBank
) -> tuple[Classifier, Floats]:
    """With the temperature that suits the validation faces best; and their logits."""
    decisions = all_decisions(model, validation.features)

    def loss(temperature: float) -> float:
        logs = log_softmax(decisions / temperature, axis=1)
        return -float(logs[np.arange(len(logs)), validation.labels].mean())

    # The floor keeps a few faces, all of them right, from making every score 0 or 1.
    temperature = round(float(minimize_scalar(loss, bounds=(0.2, 5), method="bounded").x), 3)
    return Classifier(labels, model, temperature), decisions / temperature

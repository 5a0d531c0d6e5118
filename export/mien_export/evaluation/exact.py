"""The paper's classifiers, on whole fused embeddings with exact search."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import faiss
import numpy as np
from sklearn.svm import SVC, LinearSVC

from mien.analysis.expression.local_svm import local_decisions
from mien.common.arrays import Floats, Ints
from mien_export.packing.embeddings import Embeddings, dense, dense_blocks
from mien_export.recipes.recipe import ClassifierRecipe

CONVERGED_STEPS = 60
# Keeps the cosines positive definite when two neighbours are copies of one face.
_JITTER = 1e-5


class Neighbourhood(NamedTuple):
    """`cosines` is among the query, which comes first, and its neighbours, the nearest first."""

    cosines: Floats
    labels: Ints

    def nearest(self, count: int) -> "Neighbourhood":
        return Neighbourhood(self.cosines[: count + 1, : count + 1], self.labels[:count])

    @property
    def has_one_class(self) -> bool:
        return bool((self.labels == self.labels[0]).all())


@dataclass(frozen=True, eq=False)
class Examples:
    """Every row has the same length, so that the nearest are those of the highest cosine."""

    embeddings: Embeddings
    labels: Ints

    def nearest(self, queries: Embeddings, count: int) -> Ints:
        """(queries, count), the nearest first."""
        count = min(count, len(self.labels))
        return np.concatenate([self._nearest(block, count) for block in dense_blocks(queries)])

    def _nearest(self, queries: Floats, count: int) -> Ints:
        heap = faiss.ResultHeap(len(queries), count, keep_max=True)
        start = 0
        for rows in dense_blocks(self.embeddings):
            numbers = np.tile(start + np.arange(len(rows)), (len(queries), 1))
            heap.add_result(np.asarray(queries @ rows.T, np.float32), numbers)
            start += len(rows)
        heap.finalize()
        return np.asarray(heap.I)

    def neighbourhoods(self, queries: Embeddings, count: int) -> Iterator[Neighbourhood]:
        for index, rows in enumerate(self.nearest(queries, count)):
            points = np.vstack([dense(queries[index : index + 1]), dense(self.embeddings[rows])])
            products = (points @ points.T).astype(np.float64)
            squared_length = max(products.diagonal().max(), 1e-9)
            yield Neighbourhood(products / squared_length, self.labels[rows])


def global_svm(examples: Examples) -> LinearSVC:
    # liblinear's own tolerance; scikit-learn's is a thousand times finer, to no gain.
    svm = LinearSVC(C=1, dual=True, tol=0.1, random_state=0)
    return svm.fit(examples.embeddings, examples.labels)


def vote(around: Neighbourhood) -> int:
    return int(np.bincount(around.labels).argmax())


def libsvm_label(around: Neighbourhood, cost: float) -> int:
    """One-versus-all with the hinge loss, as the paper has it."""
    if around.has_one_class:
        return int(around.labels[0])
    among_neighbours = around.cosines[1:, 1:]
    to_query = around.cosines[:1, 1:]

    def decision(label: int) -> float:
        svm = SVC(C=cost, kernel="precomputed").fit(among_neighbours, around.labels == label)
        return float(svm.decision_function(to_query)[0])

    return int(max(np.unique(around.labels), key=decision))


def scikit_learn_decisions(
    rows: Floats, labels: Ints, query: Floats, recipe: ClassifierRecipe
) -> Floats:
    """The paper's method for one face, as one would write it: the rival in measures of speed."""
    count = min(recipe.neighbours, len(rows))
    nearest = (rows @ -query).argpartition(count - 1)[:count]
    present = np.unique(labels[nearest])
    decisions = np.full(labels.max() + 1, -1.0)
    if len(present) == 1:
        decisions[present] = 1
        return decisions
    for label in present:
        svm = SVC(kernel="linear", C=recipe.cost).fit(rows[nearest], labels[nearest] == label)
        decisions[label] = svm.decision_function(query[None])[0]
    return decisions


def device_label(around: Neighbourhood, costs: Floats) -> int:
    """The device's SVM, on points that have the same products in fewer dimensions."""
    points = np.linalg.cholesky(around.cosines + _JITTER * np.eye(len(around.cosines)))
    decisions = local_decisions(points[1:], around.labels, costs, points[0], CONVERGED_STEPS)
    return int(decisions.argmax())

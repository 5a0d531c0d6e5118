"""The paper's classifiers, on whole fused embeddings with exact search."""

from collections.abc import Iterator
from dataclasses import dataclass

import faiss
import numpy as np
from sklearn.svm import SVC, LinearSVC

from mien.analysis.expression.local_svm import local_decisions
from mien.common.arrays import Floats, Ints
from mien_export.packing.embeddings import Embeddings, dense, dense_blocks

CONVERGED_STEPS = 60


@dataclass(frozen=True, eq=False)
class Examples:
    """Every row has the same length, so that the nearest are those of the highest cosine."""

    embeddings: Embeddings
    labels: Ints

    def nearest(self, queries: Embeddings, count: int) -> Ints:
        """(queries, count), the nearest first."""
        count, found = min(count, len(self.labels)), []
        for block in dense_blocks(queries):
            heap, start = faiss.ResultHeap(len(block), count, keep_max=True), 0
            for rows in dense_blocks(self.embeddings):
                heap.add_result(
                    np.asarray(block @ rows.T, np.float32),
                    np.tile(start + np.arange(len(rows)), (len(block), 1)),
                )
                start += len(rows)
            heap.finalize()
            found.append(heap.I)
        return np.concatenate(found)

    def neighbourhoods(self, queries: Embeddings, nearest: Ints) -> Iterator[tuple[Floats, Ints]]:
        """For each query, the cosines among it, first, and its neighbours; and their labels."""
        for index, rows in enumerate(nearest):
            points = np.vstack([dense(queries[index : index + 1]), dense(self.embeddings[rows])])
            products = (points @ points.T).astype(np.float64)
            yield products / max(products.diagonal().max(), 1e-9), self.labels[rows]


def global_svm(examples: Examples) -> LinearSVC:
    # liblinear's own tolerance; scikit-learn's is a thousand times finer, to no gain.
    svm = LinearSVC(C=1, dual=True, tol=0.1, random_state=0)
    return svm.fit(examples.embeddings, examples.labels)


def vote(labels: Ints) -> int:
    return int(np.bincount(labels).argmax())


def libsvm_label(cosines: Floats, labels: Ints, cost: float) -> int:
    """One-versus-all with the hinge loss, as the paper has it."""
    if len(present := np.unique(labels)) == 1:
        return int(present[0])
    svms = (SVC(C=cost, kernel="precomputed").fit(cosines[1:, 1:], labels == c) for c in present)
    return int(present[np.argmax([svm.decision_function(cosines[:1, 1:])[0] for svm in svms])])


def device_label(cosines: Floats, labels: Ints, costs: Floats) -> int:
    """The device's SVM, on points that have the same products in fewer dimensions."""
    points = np.linalg.cholesky(cosines + 1e-5 * np.eye(len(cosines)))
    return int(local_decisions(points[1:], labels, costs, points[0], CONVERGED_STEPS).argmax())

"""The built-in bundle as it would be with no compression, to show what that gains."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.svm import SVC

from mien.analysis.bundle import Bundle
from mien.common.arrays import Floats, Ints
from mien_export.networks.build import load_network
from mien_export.packing.quantize import to_tflite
from mien_export.packing.trained import SHIPPED, read_trained
from mien_export.recipes.recipe import read_recipe


@dataclass(frozen=True, eq=False)
class _ExactModel:
    """The paper's way. Its rows are the bank's, taken back to their width before the PCA."""

    axes: Floats
    rows: Floats
    labels: Ints
    neighbours: int

    def decisions(self, features: Floats) -> Floats:
        query = self.axes @ features
        nearest = (self.rows @ -query).argpartition(self.neighbours)[: self.neighbours]
        labels = self.labels[nearest]
        present = np.unique(labels)
        decisions = np.full(self.labels.max() + 1, -1.0)
        if len(present) == 1:
            decisions[present] = 1
            return decisions
        for label in present:
            svm = SVC(kernel="linear").fit(self.rows[nearest], labels == label)
            decisions[label] = svm.decision_function(query[None])[0]
        return decisions


def uncompressed(shipped: Bundle) -> Bundle:
    """The default recipe's last dense networks in float, exact search, and scikit-learn's SVM."""
    name, recipe = read_recipe("default")
    trained = read_trained(recipe, name, SHIPPED)
    parts = tuple(
        to_tflite(network.name, load_network(network, trained.weights[network.name].last_dense))
        for network in recipe.fused_networks
    )
    axes = trained.projection.axes
    rows = trained.bank.features.astype(np.float32) @ axes.T
    model = _ExactModel(axes, rows, trained.bank.labels, recipe.classifier.neighbours)
    classifier = replace(shipped.classifier, model=model)  # type: ignore[arg-type]
    return replace(shipped, features=replace(shipped.features, parts=parts), classifier=classifier)

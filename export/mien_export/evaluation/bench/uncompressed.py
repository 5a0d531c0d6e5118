"""The built-in bundle as it would be with no compression, to show what that gains."""

from dataclasses import dataclass, replace

import numpy as np

from mien.analysis.bundle import Bundle
from mien.common.arrays import Floats, Ints
from mien_export.evaluation.exact import scikit_learn_decisions
from mien_export.networks.build import load_network
from mien_export.packing.quantize import to_tflite
from mien_export.packing.trained import SHIPPED, read_trained
from mien_export.recipes.recipe import ClassifierRecipe, read_recipe


@dataclass(frozen=True, eq=False)
class _ExactModel:
    """The paper's way. Its rows are the bank's, taken back to their width before the PCA."""

    axes: Floats
    rows: Floats
    labels: Ints
    recipe: ClassifierRecipe

    def decisions(self, features: Floats) -> Floats:
        return scikit_learn_decisions(self.rows, self.labels, self.axes @ features, self.recipe)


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
    model = _ExactModel(axes, rows, trained.bank.labels, recipe.classifier)
    classifier = replace(shipped.classifier, model=model)  # type: ignore[arg-type]
    return replace(shipped, features=replace(shipped.features, parts=parts), classifier=classifier)

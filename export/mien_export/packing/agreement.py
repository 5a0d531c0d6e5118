"""The check of a finished bundle against the float PyTorch networks with exact search."""

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.features import unit_length
from mien.common.errors import MienError
from mien_export.packing.compress import all_decisions, make_model
from mien_export.packing.embeddings import dense, embed_all
from mien_export.packing.parts import loaded
from mien_export.packing.trained import Trained
from mien_export.recipes.recipe import Budget, Recipe
from mien_export.report.model import Agreement


def measure_agreement(bundle: Bundle, trained: Trained, recipe: Recipe) -> Agreement:
    crops, features = trained.faces.check, bundle.features
    found = [dense(embed_all(part, crops, features.with_mirror)) for part in features.parts]
    wanted, sides = list(found), [crops, crops[:, :, ::-1]][: 1 + features.with_mirror]
    for index, network in enumerate(recipe.fused_networks):
        uncut = loaded(network, trained.weights[network.name].final)
        wanted[index] = unit_length(np.sum([uncut.embed_crops(side) for side in sides], axis=0))
    models = bundle.classifier.model, make_model(trained.bank, recipe, compressed=False)
    scores = [
        softmax(all_decisions(model, projection(np.hstack(parts))) / bundle.classifier.temperature)
        for model, projection, parts in zip(
            models, (features.projection, trained.projection), (found, wanted), strict=True
        )
    ]
    cosines = [(a * b).sum(axis=1).mean() for a, b in zip(found, wanted, strict=True)]
    return Agreement(
        lowest_mean_cosine=float(np.min(cosines)),
        score_overlap=float(np.minimum(*scores).sum(axis=1).mean()),
    )


def enforce(budget: Budget, found: Agreement) -> None:
    if not (
        found.lowest_mean_cosine >= budget.min_mean_cosine
        and found.score_overlap >= budget.min_score_overlap
    ):
        raise MienError(
            f"the bundle disagrees with the float model: cosine {found.lowest_mean_cosine:.4f}"
            f" (budget {budget.min_mean_cosine}), score overlap {found.score_overlap:.1%}"
            f" (budget {budget.min_score_overlap:.1%}). Nothing was replaced;"
            " compress less, or train again"
        )

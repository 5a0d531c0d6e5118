"""The check of a finished bundle against the float networks with exact search."""

import numpy as np
from pydantic import BaseModel

from mien.analysis.bundle import Bundle
from mien.analysis.expression.classifier import softmax
from mien.common.arrays import Floats, Pixels, unit_length
from mien.common.errors import MienError
from mien_export.packing.compress import all_decisions, exact_model
from mien_export.packing.embeddings import dense, embed_all, mean_cosine
from mien_export.packing.parts import FinalNetwork, final_networks
from mien_export.packing.trained import Trained
from mien_export.recipes.recipe import Budget, Recipe


class Agreement(BaseModel):
    """With the float networks and exact search, on the check faces.

    Overlap is the share of the scores that both give to the same labels. Counting equal top labels
    would be noisy: averaged faces lie on the borders between classes.
    """

    lowest_mean_cosine: float
    score_overlap: float


def _float_embeddings(network: FinalNetwork, crops: Pixels, *, with_mirror: bool) -> Floats:
    embeddings = network.embed_crops(crops)
    if with_mirror:
        embeddings += network.embed_crops(crops[:, :, ::-1])
    return unit_length(embeddings)


def measure_agreement(bundle: Bundle, trained: Trained, recipe: Recipe) -> Agreement:
    crops = trained.faces.check
    features = bundle.features
    mirror = features.with_mirror
    found = [dense(embed_all(part, crops, with_mirror=mirror)) for part in features.parts]
    wanted = [
        _float_embeddings(network, crops, with_mirror=mirror)
        for network in final_networks(recipe, trained.weights)
    ]
    wanted += found[len(wanted) :]  # the visual words have no other form
    cosines = list(map(mean_cosine, found, wanted))

    decisions = all_decisions(bundle.classifier.model, features.projection(np.hstack(found)))
    exact = all_decisions(exact_model(trained.bank, recipe), trained.projection(np.hstack(wanted)))
    temperature = bundle.classifier.temperature
    overlaps = np.minimum(softmax(decisions / temperature), softmax(exact / temperature))
    return Agreement(
        lowest_mean_cosine=float(np.min(cosines)),
        score_overlap=float(overlaps.sum(axis=1).mean()),
    )


def enforce(budget: Budget, found: Agreement) -> None:
    embeddings_agree = found.lowest_mean_cosine >= budget.min_mean_cosine
    scores_agree = found.score_overlap >= budget.min_score_overlap
    if not (embeddings_agree and scores_agree):
        raise MienError(
            f"the bundle disagrees with the float model: cosine {found.lowest_mean_cosine:.4f}"
            f" (budget {budget.min_mean_cosine}), score overlap {found.score_overlap:.1%}"
            f" (budget {budget.min_score_overlap:.1%}). Nothing was replaced;"
            " compress less, or train again"
        )

"""The device's search and solver against the exact method with scikit-learn."""

from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.expression.bank import WholeBank
from mien.common.arrays import Floats, unit_length
from mien_export.datasets.faces import Dataset
from mien_export.evaluation.counts import Figures
from mien_export.evaluation.exact import scikit_learn_decisions
from mien_export.evaluation.timing import mean_ms
from mien_export.packing.compress import make_model
from mien_export.packing.embeddings import bank_examples, dense, fused
from mien_export.recipes.recipe import Recipe

QUERIES = 400
GROWTH = 10
MOST_OF_A_PARTNER = 0.7


def _grown(bank: WholeBank, seed: int) -> WholeBank:
    """New rows lie between a face and another of its class, as more data would fill that space."""
    rng = np.random.default_rng(seed)
    features = []
    labels = []
    for label in np.unique(bank.labels):
        faces = np.tile(bank.features[bank.labels == label], (GROWTH, 1))
        shares = rng.uniform(0, MOST_OF_A_PARTNER, (len(faces), 1))
        features.append(unit_length(faces + shares * rng.permutation(faces)))
        labels.append(np.full(len(faces), label))
    return WholeBank(np.concatenate(features, dtype=np.float32), np.concatenate(labels))


def search_speed(bundle: Bundle, recipe: Recipe, dataset: Dataset, cache: Path) -> Figures:
    """On validation faces, one after the other, with nothing carried over between them."""
    features = bundle.features
    project = features.projection
    embeddings, labels = bank_examples(features.parts, dataset.train, recipe.features.flips, cache)
    whole = dense(embeddings)
    bank = WholeBank(project(whole), labels.astype(np.uint8))
    large = make_model(_grown(bank, recipe.seed), recipe)
    crops = dataset.validation.crops
    queries = fused(features.parts, crops, cache, with_mirror=features.with_mirror)

    def exact(rows: Floats, query: Floats) -> None:
        scikit_learn_decisions(rows, labels, query, recipe.classifier)

    times_ms = mean_ms(
        {
            "device": lambda query: bundle.classifier.logits(project(query)),
            "exact": lambda query: exact(whole, query),
            "exact after PCA": lambda query: exact(bank.features, project(query)),
            "large": lambda query: large.decisions(project(query)),
        },
        dense(queries[:QUERIES]),
    )
    ratios = {name: time_ms / times_ms["device"] for name, time_ms in times_ms.items()}
    return {
        "the device's, a face": f"{times_ms['device']:.2f} ms",
        "exact with scikit-learn": f"{ratios['exact']:.1f} times as long",
        "the same after PCA": f"{ratios['exact after PCA']:.1f} times as long",
        f"the device's with {GROWTH} times the rows": f"{ratios['large']:.2f} times as long",
    }

"""The device's search and solver against the exact method with scikit-learn."""

from pathlib import Path

import numpy as np
from sklearn.svm import SVC

from mien.analysis.bundle import Bundle
from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.features import unit_length
from mien.common.arrays import Floats
from mien_export.datasets.faces import Dataset
from mien_export.evaluation.counts import Figures
from mien_export.evaluation.timing import mean_ms
from mien_export.packing.compress import make_model
from mien_export.packing.embeddings import bank_examples, dense, fused
from mien_export.recipes.recipe import Recipe

QUERIES = 400
GROWTH = 10


def _grown(bank: WholeBank, seed: int) -> WholeBank:
    """New rows lie between a face and another of its class, as more data would fill that space."""
    rng, rows = np.random.default_rng(seed), np.tile(np.argsort(bank.labels), GROWTH)
    labels, counts = bank.labels[rows], np.bincount(bank.labels)
    partners = rows[(counts.cumsum() - counts)[labels] + rng.integers(counts[labels])]
    mixed = bank.features[rows] + rng.uniform(0, 0.7, (len(rows), 1)) * bank.features[partners]
    return WholeBank(unit_length(mixed).astype(np.float32), labels)


def search_speed(bundle: Bundle, recipe: Recipe, dataset: Dataset, cache: Path) -> Figures:
    """On validation faces, one after the other, with nothing carried over between them."""
    features, projection = bundle.features, bundle.features.projection
    embeddings, labels = bank_examples(features.parts, dataset.train, recipe.features.flips, cache)
    whole, count = dense(embeddings), recipe.classifier.neighbours
    queries = fused(features.parts, dataset.validation.crops, features.with_mirror, cache)
    bank = WholeBank(projection(whole), labels.astype(np.uint8))

    def exact(rows: Floats, query: Floats) -> None:
        nearest = (rows @ -query).argpartition(min(count, len(rows)) - 1)[:count]
        present = np.unique(labels[nearest])
        for label in present if len(present) > 1 else ():
            svm = SVC(kernel="linear", C=recipe.classifier.cost)
            svm.fit(rows[nearest], labels[nearest] == label).decision_function(query[None])

    large = make_model(_grown(bank, recipe.seed), recipe)
    times_ms = mean_ms(
        {
            "device": lambda query: bundle.classifier.logits(projection(query)),
            "exact": lambda query: exact(whole, query),
            "exact after PCA": lambda query: exact(bank.features, projection(query)),
            "large": lambda query: large.decisions(projection(query)),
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

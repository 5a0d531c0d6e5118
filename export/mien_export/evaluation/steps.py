"""Size, time and accuracy after each step from the dense networks to the bundle."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle, arrays_of
from mien.analysis.expression.classifier import LocalModel, softmax
from mien.analysis.expression.features import Embed, NetworkPart, Part, embedding
from mien_export.datasets.faces import Dataset
from mien_export.evaluation.exact import Examples, device_label
from mien_export.evaluation.outcome import outcome_of
from mien_export.evaluation.timing import mean_ms
from mien_export.packing.compress import all_decisions, class_costs
from mien_export.packing.embeddings import bank_examples, fused, projected
from mien_export.packing.parts import loaded, with_words
from mien_export.packing.quantize import to_int8, to_tflite
from mien_export.packing.trained import Trained
from mien_export.recipes.recipe import Recipe
from mien_export.report.model import Outcome, Step

log = logging.getLogger(__name__)


def _size_bytes(part: Part) -> int:
    return len(part.tflite) if isinstance(part, NetworkPart) else part.vocabulary.words.nbytes


@dataclass(frozen=True, eq=False)
class StepMeter:
    """Accuracy needs the `dataset`; sizes and times do not."""

    recipe: Recipe
    trained: Trained
    bundle: Bundle
    dataset: Dataset | None
    cache: Path

    def _all_at_once(self, parts: tuple[Part, ...]) -> Embed:
        started, mirror = [part.start() for part in parts], self.bundle.features.with_mirror
        return lambda crop: np.concatenate([embedding(embed, crop, mirror) for embed in started])

    def _exact_accuracies(self, parts: tuple[Part, ...]) -> dict[str, float]:
        if not self.dataset:
            return {}
        recipe, accuracies = self.recipe, {}
        bank = Examples(
            *bank_examples(parts, self.dataset.train, recipe.features.flips, self.cache)
        )
        costs = class_costs(bank.labels, recipe.classifier)
        for split, faces in self.dataset.held_out.items():
            queries = fused(parts, faces.crops, self.bundle.features.with_mirror, self.cache)
            around = bank.neighbourhoods(
                queries, bank.nearest(queries, recipe.classifier.neighbours)
            )
            found = [device_label(cosines, labels, costs) for cosines, labels in around]
            accuracies[split] = float(np.mean(found == faces.labels))
        return accuracies

    def outcomes(self) -> dict[str, Outcome]:
        """Validation's features come with the training, so that split needs no data."""
        features, classifier = self.bundle.features, self.bundle.classifier
        splits = {"validation": (self.trained.validation.features, self.trained.validation.labels)}
        for split, faces in (self.dataset.held_out if self.dataset else {}).items():
            embeddings = fused(features.parts, faces.crops, features.with_mirror, self.cache)
            splits[split] = projected(features.projection, embeddings), faces.labels
        return {
            split: outcome_of(
                softmax(all_decisions(classifier.model, rows) / classifier.temperature), labels
            )
            for split, (rows, labels) in splits.items()
        }

    def _before_int8(self, pruned: list[NetworkPart]) -> dict[str, list[NetworkPart]]:
        """A network that lacks a step stands there as it does in the next one."""
        dense, dsd, weights = [], [], self.trained.weights
        for network, cut in zip(self.recipe.fused_networks, pruned, strict=True):
            last_dense = weights[network.name].last_dense
            dsd.append(to_tflite(network.name, loaded(network, last_dense)) if last_dense else cut)
            control = network.control and loaded(network, weights[network.dense_control.name].final)
            dense.append(to_tflite(network.name, control) if control else dsd[-1])
        stages = {"dense": dense, "DSD": dsd, "pruned": pruned}
        return {
            name: parts
            for (name, parts), later in zip(stages.items(), [dsd, pruned, None], strict=True)
            if parts != later
        }

    def steps(
        self, pruned: list[NetworkPart], outcomes: dict[str, Outcome]
    ) -> tuple[list[Step], float | None]:
        """And how many times as fast pruning has made the networks, both in int8."""
        trained, floats = self.trained, self._before_int8(pruned)
        stages = {
            n: with_words(parts, trained.vocabulary, self.recipe) for n, parts in floats.items()
        }
        stages["int8"] = self.bundle.features.parts
        rivals = dict(stages)
        if "DSD" in floats:
            rivals["uncut"] = tuple(
                to_int8(part, trained.faces.calibration) for part in floats["DSD"]
            )
            rivals["cut"] = stages["int8"][: len(pruned)]
        times_ms = mean_ms(
            {n: self._all_at_once(p) for n, p in rivals.items()}, trained.faces.check
        )
        whole_bytes = 4 * len(trained.bank.labels) * len(trained.projection.mean)
        steps = []
        for name, parts in stages.items():
            log.info("measuring the step %s", name)
            steps.append(
                Step(
                    name=name,
                    extractor_bytes=sum(map(_size_bytes, parts)),
                    bank_bytes=whole_bytes,
                    extractor_ms=times_ms[name],
                    accuracies=self._exact_accuracies(parts),
                )
            )
        model = self.bundle.classifier.model
        kept = (model.bank if isinstance(model, LocalModel) else model, trained.projection)
        last = {
            "name": "PQ" if self.recipe.classifier.kind in ("local", "knn") else "PCA",
            "bank_bytes": sum(array.nbytes for part in kept for array in arrays_of(part).values()),
            "accuracies": {split: outcome.accuracy for split, outcome in outcomes.items()},
        }
        speedup = times_ms["uncut"] / times_ms["cut"] if "cut" in rivals else None
        return [*steps, steps[-1].model_copy(update=last)], speedup

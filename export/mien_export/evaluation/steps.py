"""Size, time and accuracy after each step from the dense networks to the bundle."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from mien.analysis.bundle import Bundle, arrays_of
from mien.analysis.expression.classifier import LocalModel, softmax
from mien.analysis.expression.features import Embed, NetworkPart, Part, embedding
from mien.common.arrays import Floats, Ints
from mien_export.datasets.faces import Dataset, Faces
from mien_export.evaluation.exact import Examples, device_label
from mien_export.evaluation.outcome import Outcome, outcome_of
from mien_export.evaluation.spoilt_crops import under_each_condition
from mien_export.evaluation.timing import mean_ms
from mien_export.networks.build import load_network
from mien_export.packing.compress import all_decisions, class_costs
from mien_export.packing.embeddings import bank_examples, features_of, fused
from mien_export.packing.parts import StoredNetwork, quantized, with_words
from mien_export.packing.quantize import to_tflite
from mien_export.packing.trained import Trained
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe

log = logging.getLogger(__name__)
DENSE = "dense"
DSD = "DSD"
PRUNED = "pruned"
DISTILLED = "distilled"
INT8 = "int8"
_FLOAT_STEPS = (DENSE, DSD, PRUNED, DISTILLED)
_BYTES_IN_A_FLOAT = 4


class Step(BaseModel):
    """`accuracies` has one for each split that was measured.

    The steps on both sides of distillation also have one for each condition, on the last split.
    """

    name: str
    extractor_bytes: int
    bank_bytes: int
    extractor_ms: float
    accuracies: dict[str, float]
    under_conditions: dict[str, float] = {}


class Measurements(BaseModel):
    """`pruning_speedup` is of the bundle's networks over those that have every channel."""

    steps: list[Step]
    pruning_speedup: float | None
    outcomes: dict[str, Outcome]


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

    def measure(self, in_float: list[NetworkPart]) -> Measurements:
        """`in_float` are the bundle's networks just before int8."""
        floats = self._float_stages(in_float)
        vocabulary = self.trained.vocabulary
        stages = {name: with_words(nets, vocabulary, self.recipe) for name, nets in floats.items()}
        if any(network.name not in self.trained.record.against_int8 for network in in_float):
            stages[INT8] = self.bundle.features.parts
        times_ms = self._times_ms(stages)
        around_distillation = (PRUNED, DISTILLED) if DISTILLED in stages else ()
        steps = [
            self._step(name, parts, times_ms[name], with_conditions=name in around_distillation)
            for name, parts in stages.items()
        ]
        outcomes = self._outcomes()
        return Measurements(
            steps=[*steps, self._bundles_step(steps[-1], outcomes)],
            pruning_speedup=self._speedup_over(floats[DSD]) if DSD in floats else None,
            outcomes=outcomes,
        )

    def _float_stages(self, in_float: list[NetworkPart]) -> dict[str, list[NetworkPart]]:
        """The networks after each step that changed any of them. Visual words alone have one."""
        networks = zip(self.recipe.fused_networks, in_float, strict=True)
        histories = [self._history_of(network, last) for network, last in networks]
        stages = {}
        for name in _FLOAT_STEPS:
            if any(name in history for history in histories):
                stages[name] = [_standing_for(name, history) for history in histories]
        return stages or {PRUNED: []}

    def _history_of(self, network: NetworkRecipe, last: NetworkPart) -> dict[str, NetworkPart]:
        """One network after each step that it went through."""
        if not network.can_learn:
            return {PRUNED: last}
        weights = self.trained.weights[network.name]
        history = {}
        if network.control:
            control = self.trained.weights[network.dense_control.name].final
            history[DENSE] = to_tflite(network.name, load_network(network, control))
        if weights.last_dense:
            history[DSD] = to_tflite(network.name, load_network(network, weights.last_dense))
        if weights.distilled:
            history[PRUNED] = StoredNetwork(network, weights.final).in_float()
            history[DISTILLED] = last
        else:
            history[PRUNED] = last
        return history

    def _times_ms(self, stages: dict[str, tuple[Part, ...]]) -> dict[str, float]:
        rivals = {name: self._all_at_once(parts) for name, parts in stages.items()}
        return mean_ms(rivals, self.trained.faces.check)

    def _all_at_once(self, parts: Sequence[Part]) -> Embed:
        embedders = [part.start() for part in parts]
        mirror = self.bundle.features.with_mirror
        return lambda crop: np.concatenate(
            [embedding(embed, crop, with_mirror=mirror) for embed in embedders]
        )

    def _speedup_over(self, uncut: list[NetworkPart]) -> float:
        """With both quantized alike."""
        calibration = self.trained.faces.calibration
        spared = self.trained.record.against_int8
        times_ms = self._times_ms(
            {
                "uncut": tuple(quantized(network, calibration, {}, spared) for network in uncut),
                "cut": self.bundle.features.parts[: len(uncut)],
            }
        )
        return times_ms["uncut"] / times_ms["cut"]

    def _step(
        self, name: str, parts: tuple[Part, ...], time_ms: float, *, with_conditions: bool
    ) -> Step:
        name = self._name_after_own_phases() if name == PRUNED else name
        log.info("measuring the step %s", name)
        accuracies = {}
        under_conditions = {}
        if self.dataset:
            flips = self.recipe.features.flips
            bank = Examples(*bank_examples(parts, self.dataset.train, flips, self.cache))
            for split, faces in self.dataset.held_out.items():
                accuracies[split] = self._exact_accuracy(parts, bank, faces)
            if with_conditions:
                _, held_out = self.dataset.last_held_out
                for condition, faces in under_each_condition(held_out):
                    under_conditions[condition] = self._exact_accuracy(parts, bank, faces)
        bank_values = len(self.trained.bank.labels) * len(self.trained.projection.mean)
        return Step(
            name=name,
            extractor_bytes=sum(_size_bytes(part) for part in parts),
            bank_bytes=_BYTES_IN_A_FLOAT * bank_values,
            extractor_ms=time_ms,
            accuracies=accuracies,
            under_conditions=under_conditions,
        )

    def _name_after_own_phases(self) -> str:
        networks = self.recipe.fused_networks
        if any(network.is_pruned for network in networks):
            return PRUNED
        return "trained" if any(network.phases for network in networks) else "as given"

    def _exact_accuracy(self, parts: tuple[Part, ...], bank: Examples, faces: Faces) -> float:
        classifier = self.recipe.classifier
        costs = class_costs(bank.labels, classifier)
        mirror = self.bundle.features.with_mirror
        queries = fused(parts, faces.crops, self.cache, with_mirror=mirror)
        neighbourhoods = bank.neighbourhoods(queries, classifier.neighbours)
        predicted = [device_label(around, costs) for around in neighbourhoods]
        return float(np.mean(predicted == faces.labels))

    def _outcomes(self) -> dict[str, Outcome]:
        if self.dataset is None:  # validation's features come with the training
            validation = self.trained.validation
            return {"validation": self._outcome(validation.features, validation.labels)}
        outcomes = {}
        for split, faces in self.dataset.held_out.items():
            features = features_of(self.bundle.features, faces.crops, self.cache)
            outcomes[split] = self._outcome(features, faces.labels)
        return outcomes

    def _outcome(self, features: Floats, labels: Ints) -> Outcome:
        classifier = self.bundle.classifier
        logits = all_decisions(classifier.model, features) / classifier.temperature
        return outcome_of(softmax(logits), labels)

    def _bundles_step(self, int8: Step, outcomes: dict[str, Outcome]) -> Step:
        model = self.bundle.classifier.model
        stored = model.bank if isinstance(model, LocalModel) else model
        arrays = [*arrays_of(stored).values(), *arrays_of(self.trained.projection).values()]
        return Step(
            name="PQ" if self.recipe.classifier.compresses_the_bank else "PCA",
            extractor_bytes=int8.extractor_bytes,
            bank_bytes=sum(array.nbytes for array in arrays),
            extractor_ms=int8.extractor_ms,
            accuracies={split: outcome.accuracy for split, outcome in outcomes.items()},
        )


def _standing_for(step: str, history: dict[str, NetworkPart]) -> NetworkPart:
    """A network that lacks a step stands there as it does in its next one, or else its last."""
    for name in _FLOAT_STEPS[_FLOAT_STEPS.index(step) :]:
        if name in history:
            return history[name]
    return history[PRUNED]

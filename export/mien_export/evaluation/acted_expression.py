"""Expression on RAVDESS's clips, each read with a camera correction that never saw its actor."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.classifier import softmax
from mien.common.arrays import Floats
from mien_export.datasets.faces import Dataset, Faces
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, Clip
from mien_export.evaluation.counts import Figures, balanced
from mien_export.evaluation.expression import by_class
from mien_export.evaluation.learning import OtherPeople, own_examples
from mien_export.packing.compress import all_decisions
from mien_export.packing.embeddings import features_of
from mien_export.recipes.cascade import CameraRecipe
from mien_export.training.camera import ClipReading, fit_correction, read_clips
from mien_export.training.footage.performances import Performance

ACTORS_IN_A_FOLD = 2


@dataclass(frozen=True, eq=False)
class ActedExpression:
    bundle: Bundle
    dataset: Dataset
    recipe: CameraRecipe
    cache: Path

    def figures(
        self, performances: Sequence[Performance], migrated: dict[Clip, Floats] | None = None
    ) -> Figures:
        """A clip's label is its highest mean score. `migrated` are the clips as older lessons."""
        readings = read_clips(self.bundle.classifier, performances)
        corrected = self.corrected_in_folds(readings)
        studio = [reading for reading in readings if reading.performance.setting == "studio"]
        rooms = [reading for reading in readings if reading.performance.setting == "room"]
        true = np.array([reading.label for reading in studio])
        predicted = np.array([_top_label(corrected[reading]) for reading in studio])
        uncorrected = np.array([_top_label(reading.logits) for reading in studio])

        figures: Figures = {
            "balanced": balanced(predicted, true),
            "balanced, without the camera's correction": balanced(uncorrected, true),
            "by class": by_class(predicted, true, self.bundle.classifier.labels),
        }
        if rooms:
            in_rooms = np.array([_top_label(corrected[reading]) for reading in rooms])
            labels = np.array([reading.label for reading in rooms])
            figures["balanced, in made-up rooms"] = balanced(in_rooms, labels)
        _, held_out = self.dataset.last_held_out
        others = self._read(held_out)
        by_reading = {reading: corrected[reading] for reading in studio}
        figures["with their own examples"] = own_examples(by_reading, others)
        if migrated:
            figures["with the first release's examples"] = own_examples(
                by_reading, others, migrated
            )
        return figures

    def corrected_in_folds(self, readings: Sequence[ClipReading]) -> dict[ClipReading, Floats]:
        """Each reading's logits. The held-out actors get the bundle's own correction."""
        web = self._read(self.dataset.validation)
        web_bank = WholeBank(web.features, web.labels.astype(np.uint8))
        trained_on = [r for r in readings if _actor(r) not in HELD_OUT_ACTORS]
        actors = sorted({_actor(reading) for reading in trained_on})
        corrections = dict.fromkeys(HELD_OUT_ACTORS, self.bundle.camera)
        for first in range(0, len(actors), ACTORS_IN_A_FOLD):
            fold = actors[first : first + ACTORS_IN_A_FOLD]
            known = [reading for reading in trained_on if _actor(reading) not in fold]
            correction = fit_correction(known, web_bank, web.logits, self.recipe)
            corrections |= dict.fromkeys(fold, correction)

        corrected = {}
        for reading in readings:
            correct = corrections[_actor(reading)]
            corrected[reading] = (
                correct(reading.logits, reading.inputs) if correct else reading.logits
            )
        return corrected

    def _read(self, faces: Faces) -> OtherPeople:
        classifier = self.bundle.classifier
        features = features_of(self.bundle.features, faces.crops, self.cache)
        logits = all_decisions(classifier.model, features) / classifier.temperature
        return OtherPeople(logits, features, faces.labels)


def _actor(reading: ClipReading) -> int:
    return reading.performance.clip.actor


def _top_label(logits: Floats) -> int:
    return int(softmax(logits).mean(axis=0).argmax())

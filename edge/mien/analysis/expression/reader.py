"""One track's expression, from its features and states over time."""

from mien.analysis.expression.camera import CameraCorrection, RecentFace
from mien.analysis.expression.classifier import Classifier, softmax
from mien.analysis.expression.examples import Examples
from mien.analysis.expression.labels import expression_named
from mien.common.arrays import Floats


class ExpressionReader:
    def __init__(self, classifier: Classifier, camera: CameraCorrection | None) -> None:
        self._classifier, self._camera, self._recent = classifier, camera, RecentFace()
        names = map(expression_named, classifier.labels)
        self._easy = [index for index, name in enumerate(names) if name in ("neutral", "happiness")]

    def scores(
        self, features: Floats, states: Floats, t: float, examples: Examples | None = None
    ) -> Floats:
        logits, inputs = self._recent.add(self._classifier.logits(features), features, states, t)
        logits = self._camera(logits, inputs) if self._camera else logits
        return examples.scores(logits, inputs[: len(features)]) if examples else softmax(logits)

    def ease(self, scores: Floats) -> float:
        """How neutral or happy the face looks; 0 with a bundle that has neither label."""
        return float(scores[self._easy].sum())

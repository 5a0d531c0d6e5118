"""One track's expression, from its features and states over time."""

from mien.analysis.expression.camera import CameraCorrection, RecentFace
from mien.analysis.expression.classifier import Classifier, softmax
from mien.analysis.expression.examples import Examples
from mien.analysis.expression.labels import expression_named
from mien.common.arrays import Floats

CALM_EXPRESSIONS = ("neutral", "happiness")


class ExpressionReader:
    def __init__(self, classifier: Classifier, camera: CameraCorrection | None) -> None:
        self._classifier = classifier
        self._camera = camera
        self._recent = RecentFace()
        self._calm_labels = [
            index
            for index, label in enumerate(classifier.labels)
            if expression_named(label) in CALM_EXPRESSIONS
        ]

    def scores(
        self, features: Floats, states: Floats, t: float, examples: Examples | None = None
    ) -> Floats:
        """One score for each of the classifier's labels, averaged over the last moments."""
        logits, inputs = self._recent.add(self._classifier.logits(features), features, states, t)
        if self._camera:
            logits = self._camera(logits, inputs)
        if examples is None:
            return softmax(logits)
        mean_features = inputs[: len(features)]
        return examples.scores(logits, mean_features)

    def calm_share(self, scores: Floats) -> float:
        """How neutral or happy the face looks; 0 with a bundle that has neither label."""
        return float(scores[self._calm_labels].sum())

    ease = calm_share

"""One track's expression, from its features and states over time."""

from mien.analysis.expression.camera import CameraCorrection, RecentFace
from mien.analysis.expression.classifier import Classifier, TrackLogits, softmax
from mien.analysis.expression.examples import Examples
from mien.common.arrays import Floats


class ExpressionReader:
    def __init__(self, classifier: Classifier, camera: CameraCorrection | None) -> None:
        self._logits = TrackLogits(classifier)
        self._camera = camera
        self._recent = RecentFace()

    def scores(
        self,
        features: Floats,
        states: Floats,
        t: float,
        examples: Examples | None = None,
        *,
        is_tick: bool = True,
    ) -> Floats:
        """One score for each of the classifier's labels, averaged over the last moments."""
        newest_logits = self._logits(features, is_tick=is_tick)
        recent = self._recent.add(newest_logits, features, states, t)
        logits = self._camera(recent.logits, recent.inputs) if self._camera else recent.logits
        return examples.scores(logits, recent.features) if examples else softmax(logits)

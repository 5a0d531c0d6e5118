"""Where a frame's time goes, by stage, and how much of it is the models' own."""

import pkgutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

# Each stage is charged its own time, less that of any stage inside it.
STAGES = {
    "detect": ["analysis.face.detect.Detector.__call__"],
    "mesh": ["analysis.face.mesh.MeshFitter.__call__"],
    "eyes": ["analysis.face.eyes.EyeReader.__call__"],
    "hands": ["analysis.face.hands.HandFinder.__call__"],
    "body, life, looks": [
        "analysis.face.body.Body.look",
        "analysis.face.life.Life.look",
        "analysis.face.observer.look_of",
    ],
    "pose, align, states": [
        "analysis.face.measure.FaceMeasurer.__call__",
        "analysis.face.measure.FaceMeasurer.states",
    ],
    "int8 features": ["analysis.expression.features.embedding"],
    "PQ search": ["analysis.expression.bank.Bank.search"],
    "local SVM": ["analysis.expression.classifier.Classifier.logits"],
    "cascade, policy": ["analysis.anxiety.monitor.Monitor.observe"],
    "tracking, the rest": ["analysis.pipeline.Pipeline.step"],
}
_MODEL_CALL = "ai_edge_litert.interpreter.Interpreter.invoke"


class Stopwatch:
    def __init__(self) -> None:
        self.own_s: dict[str, float] = defaultdict(float)
        self.model_s: dict[str, float] = defaultdict(float)
        self._running = ["outside"]

    def _wrap(self, stage: str | None, function: Callable[..., Any]) -> Callable[..., Any]:
        """With no stage, `function` is a model call, and counts toward the stage around it."""

        def timed(*arguments: Any) -> Any:
            around, started_s = self._running[-1], time.thread_time()
            self._running.append(stage or around)
            result = function(*arguments)
            self._running.pop()
            elapsed_s = time.thread_time() - started_s
            if stage:
                self.own_s[stage] += elapsed_s
                self.own_s[around] -= elapsed_s
            else:
                self.model_s[around] += elapsed_s
            return result

        return timed

    @contextmanager
    def watching(self, stages: bool = True) -> Iterator[None]:
        """The model calls, and with `stages` every stage too, which costs a little time itself."""
        targets = [(s, f"mien.{name}") for s, names in STAGES.items() for name in names] * stages
        with ExitStack() as patches:
            for stage, target in [*targets, (None, _MODEL_CALL)]:
                patches.enter_context(
                    patch(target, self._wrap(stage, pkgutil.resolve_name(target)))
                )
            yield

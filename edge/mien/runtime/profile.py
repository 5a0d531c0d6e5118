"""Where a frame's time goes, by stage, and how much of it is the models' own.

The analysis reads no clock, so it is timed from outside: while a stopwatch is watching, each public
function and method of a stage's modules is replaced by one that times it.
"""

import importlib
import inspect
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ai_edge_litert.interpreter import Interpreter

# Modules of mien.analysis. Each stage is charged its own time, less that of any stage inside it.
STAGES = {
    "detect": ["face.detect"],
    "mesh": ["face.mesh"],
    "eyes": ["face.eyes"],
    "hands": ["face.hands"],
    "body, liveness": ["face.body", "face.liveness"],
    "re-identification": ["face.appearance", "face.reidentify"],
    "pose, crop, states": ["face.measure"],
    "quality": ["face.quality"],
    "int8 features": ["expression.features"],
    "PQ search": ["expression.bank"],
    "local SVM": ["expression.classifier"],
    "cascade, policy": ["judging"],
    "tracking, the rest": ["pipeline"],
}
_OUTSIDE = "outside"
# Windows counts a thread's time in steps of 16 ms, which is longer than a frame takes.
processor_clock_s = time.perf_counter if sys.platform == "win32" else time.thread_time

_Function = Callable[..., Any]


class Stopwatch:
    """`own_s` is each stage's time, and `model_s` the part of it that was spent inside LiteRT."""

    def __init__(self, clock_s: Callable[[], float] = processor_clock_s) -> None:
        self._clock_s = clock_s
        self.own_s: dict[str, float] = defaultdict(float)
        self.model_s: dict[str, float] = defaultdict(float)
        self._stage = _OUTSIDE

    @contextmanager
    def watching_models(self) -> Iterator[None]:
        """Times the model calls alone, which costs next to nothing."""
        with _replaced(Interpreter, "invoke", self._timed_model(Interpreter.invoke)):
            yield

    @contextmanager
    def watching_stages(self) -> Iterator[None]:
        """Times every stage too, which costs a little time itself."""
        with self.watching_models(), ExitStack() as replacements:
            for stage, modules in STAGES.items():
                for module in modules:
                    for owner, name in _entry_points(f"mien.analysis.{module}"):
                        timed = self._timed_stage(stage, getattr(owner, name))
                        replacements.enter_context(_replaced(owner, name, timed))
            yield

    def _timed_model(self, invoke: _Function) -> _Function:
        def timed(interpreter: Interpreter) -> None:
            started_s = self._clock_s()
            invoke(interpreter)
            self.model_s[self._stage] += self._clock_s() - started_s

        return timed

    def _timed_stage(self, stage: str, function: _Function) -> _Function:
        def timed(*arguments: Any, **keywords: Any) -> Any:
            outer_stage = self._stage
            if outer_stage == stage:
                return function(*arguments, **keywords)
            self._stage = stage
            started_s = self._clock_s()
            try:
                return function(*arguments, **keywords)
            finally:
                elapsed_s = self._clock_s() - started_s
                self.own_s[stage] += elapsed_s
                self.own_s[outer_stage] -= elapsed_s
                self._stage = outer_stage

        return timed


def _entry_points(module_name: str) -> list[tuple[object, str]]:
    """Each class or module that holds a public function of that module, and the name there."""
    importlib.import_module("mien.analysis.pipeline")  # and so all that can call it
    module = sys.modules[module_name]
    classes = [kind for kind in vars(module).values() if inspect.isclass(kind)]
    importers = [other for name, other in sys.modules.items() if name.startswith("mien.analysis.")]
    return [
        (owner, name)
        for owner in (*classes, *importers)
        for name, value in vars(owner).items()
        if _is_public(name) and inspect.isfunction(value) and value.__module__ == module_name
    ]


def _is_public(name: str) -> bool:
    return name == "__call__" or not name.startswith("_")


@contextmanager
def _replaced(owner: object, name: str, replacement: _Function) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        setattr(owner, name, original)

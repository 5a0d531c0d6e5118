"""Runs LiteRT models behind plain calls, and loads each only once."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from mien.analysis.imaging.delegate import Delegate, count_pieces, describe_backends, nodes_of
from mien.common.arrays import Floats, Pixels
from mien.common.errors import MienError
from mien.common.pages import release_data_file
from mien.common.quiet import native_stderr_silenced

# Loading diverts the standard error of the whole process.
_LOADING = threading.RLock()


def _interpreter(content: bytes | Path, delegates: list[object]) -> Interpreter:
    if isinstance(content, Path):
        return Interpreter(str(content), experimental_delegates=delegates, num_threads=1)
    return Interpreter(model_content=content, experimental_delegates=delegates, num_threads=1)


class Model:
    """A model with one input, which takes and gives real values. Threads take turns at it.

    What the `delegate` does not take runs through XNNPACK, on one core.
    """

    def __init__(self, content: bytes | Path, delegate: Delegate | None = None) -> None:
        self._delegate = delegate
        self._turn = threading.Lock()
        with _LOADING, native_stderr_silenced():  # LiteRT announces XNNPACK there
            self.interpreter = _interpreter(content, [delegate.load()] if delegate else [])
            # XNNPACK takes its share only in the next step.
            self._delegate_pieces = count_pieces(nodes_of(self.interpreter)) if delegate else 0
            self.interpreter.allocate_tensors()
        if isinstance(content, Path):
            release_data_file(content)  # LiteRT maps it, but XNNPACK works from a copy
        (given,) = self.interpreter.get_input_details()
        self._input = self.interpreter.tensor(given["index"])
        self._input_quantization = given["quantization"]
        self._outputs = [
            (self.interpreter.tensor(detail["index"]), _real_values(detail))
            for detail in self.interpreter.get_output_details()
        ]

    @cached_property
    def backend(self) -> str:
        """What runs its operators, in words."""
        with self._turn:
            nodes = nodes_of(self.interpreter)
        return describe_backends(nodes, self._delegate, self._delegate_pieces)

    def __call__(self, values: Floats | Pixels) -> list[Floats]:
        """Run on one example; each output comes back flat."""
        scale, zero_point = self._input_quantization
        is_quantized = scale != 0  # LiteRT gives a float input the scale 0
        with self._turn:
            if is_quantized:
                self._write(values, 1 / scale, zero_point, cv2.CV_8S)
            else:
                self._input().reshape(-1)[:] = values.reshape(-1)
            return self._run()

    def on_picture(self, patch_bgr: Pixels, *, black: float = 0.0) -> list[Floats]:
        """For a float model that takes RGB from `black` to 1."""
        rgb = cv2.cvtColor(patch_bgr, cv2.COLOR_BGR2RGB)
        with self._turn:
            self._write(rgb, (1 - black) / 255, black, cv2.CV_32F)
            return self._run()

    def _write(self, values: NDArray[Any], gain: float, offset: float, depth: int) -> None:
        """Scales, rounds and saturates in one pass, straight into the model's input."""
        tensor = self._input().reshape(1, -1)
        row = values.reshape(tensor.shape)
        cv2.addWeighted(row, gain, row, 0, offset, dst=tensor, dtype=depth)

    def _run(self) -> list[Floats]:
        self.interpreter.invoke()
        outputs = []
        for tensor, real_values in self._outputs:
            output = tensor().flatten()
            outputs.append(output if real_values is None else real_values.take(output))
        return outputs


class Models:
    """The loaded models of one or more pipelines, which may each run on a thread of its own."""

    def __init__(self, delegate: Delegate | None = None) -> None:
        self._delegate = delegate
        self._loaded: dict[tuple[str, bytes | Path], Model] = {}

    def load(self, name: str, content: bytes | Path) -> Model:
        with _LOADING:
            if (name, content) not in self._loaded:
                self._loaded[name, content] = self._start(name, content)
            return self._loaded[name, content]

    @property
    def backends(self) -> dict[str, str]:
        """What really runs each model, by its name."""
        return {name: model.backend for (name, _), model in list(self._loaded.items())}

    def _start(self, name: str, content: bytes | Path) -> Model:
        try:
            return Model(content, self._delegate)
        except (RuntimeError, ValueError) as error:
            if self._delegate is None or isinstance(error, MienError):
                raise
            reason = " ".join(str(error).split())
            raise self._delegate.failure(f"fails on the {name} model ({reason})") from error


def _real_values(detail: dict[str, Any]) -> Floats | None:
    """What each int8 of an output stands for, as a table that it indexes. A float needs none."""
    scale, zero_point = detail["quantization"]
    if not scale:
        return None
    levels = np.arange(256, dtype=np.uint8).view(detail["dtype"]).astype(np.float32)
    return np.asarray((levels - zero_point) * scale)

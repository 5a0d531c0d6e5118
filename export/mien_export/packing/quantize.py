"""From a PyTorch network to TFLite, in float and in full-integer form."""

import contextlib
import io
import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx

from mien.analysis.expression.features import NetworkPart
from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.common.quiet import native_stderr_silenced
from mien_export.common.messages import first_line_of
from mien_export.datasets.faces import Faces
from mien_export.networks.network import Network, TracedBody
from mien_export.networks.tflite_graph import SIGNATURE_INPUT

# Averaged faces are committed, so larger ones are fewer.
BYTES_OF_AVERAGED_FACES = 160 * FER_PX**2
FEWEST_AVERAGED_FACES = 24
MOST_AVERAGED_FACES = 256
FACES_IN_AN_AVERAGE = 12


class _Embedder(nn.Module):
    """The network without its classifier, taking the channels-last input that TFLite runs on."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor) -> Tensor:
        return self.network.embed(crop.permute(0, 3, 1, 2))


@contextlib.contextmanager
def _converting(name: str, fault: str, remedy: str = "") -> Iterator[None]:
    """The converters print a page of progress for a few seconds' work, and raise anything."""
    try:
        with contextlib.redirect_stdout(io.StringIO()), native_stderr_silenced():
            yield
    except Exception as error:
        raise MienError(f"network {name}: {fault} ({first_line_of(error)}){remedy}") from error


def averaged_faces(faces: Faces, seed: int) -> Pixels:
    """Crops of every class that are nobody's likeness, so that they can be committed."""
    rng = np.random.default_rng(seed)
    labels = faces.labels
    by_class = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    by_class = [rows for rows in by_class if len(rows) >= FACES_IN_AN_AVERAGE]
    if not by_class:
        by_class = [np.arange(len(faces))]
    count = BYTES_OF_AVERAGED_FACES // faces.crops[0].nbytes
    count = min(max(count, FEWEST_AVERAGED_FACES), MOST_AVERAGED_FACES)
    averages = []
    for rows in itertools.islice(itertools.cycle(by_class), count):
        chosen = rng.permutation(rows)[:FACES_IN_AN_AVERAGE]
        averages.append(faces.crops[chosen].mean(axis=0).round())
    return np.array(averages, np.uint8)


def _make_contiguous(module: nn.Module) -> None:
    """The converter may take a weight's values in the order of its memory, whatever its strides."""
    for tensor in (*module.parameters(), *module.buffers()):
        tensor.data = tensor.data.contiguous()


def _traced(module: nn.Module, example: Tensor) -> nn.Module:
    trace = make_fx(module, _error_on_data_dependent_ops=False)
    with torch.no_grad():
        traced: torch.fx.GraphModule = trace(example)
    traced.graph.eliminate_dead_code()
    traced.recompile()
    return traced.eval()


def module_as_tflite(name: str, module: nn.Module, example: Tensor) -> bytes:
    remedy = "; it must pass torch.export, with no branch on its input's values"
    with (
        _converting(name, "TFLite cannot hold it", remedy),
        tempfile.TemporaryDirectory() as folder,
    ):
        import litert_torch  # takes seconds, and training can start without it

        _make_contiguous(module)
        path = Path(folder) / "float.tflite"
        litert_torch.convert(module, (example,)).export(str(path))
        return path.read_bytes()


def to_tflite(name: str, network: Network) -> NetworkPart:
    example = torch.zeros(network.example().permute(0, 2, 3, 1).shape)
    embedder: nn.Module = _Embedder(network).eval()
    if isinstance(network.body, TracedBody):
        embedder = _traced(embedder, example)
    return NetworkPart(name, network.view, module_as_tflite(name, embedder, example))


def to_int8(part: NetworkPart, calibration_crops: Pixels) -> NetworkPart:
    """Weights, activations, input and output all in int8."""
    with _converting(part.name, "the quantizer cannot take it"):
        from ai_edge_quantizer import calibrator, quantizer, recipe
        from ai_edge_quantizer.utils import qsv_utils

        # The default, a moving average of each face's range, clips the strongest expressions.
        ranging = calibrator.CalibrationInterpreter(
            bytearray(part.tflite),
            mode=calibrator.CalibrationMode.CALIBRATION_PRESERVE_ALL_TENSORS,
            qsv_update_func=qsv_utils.min_max_update,
        )
        run = ranging.get_signature_runner()
        shape = run.get_input_details()[SIGNATURE_INPUT]["shape"]
        for crop in calibration_crops:
            run(**{SIGNATURE_INPUT: np.ascontiguousarray(part.view(crop)).reshape(shape)})
        converter = quantizer.Quantizer(bytearray(part.tflite), recipe.static_wi8_ai8())
        model = converter.quantize(ranging.get_calibration_results()).quantized_model
        quantized = replace(part, tflite=bytes(model))
        quantized.start()(calibration_crops[0])  # LiteRT lacks some kernels that it may ask for
        return quantized

"""From a PyTorch network to TFLite, in float and in full-integer form."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from mien.analysis.expression.features import NetworkPart
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.common.quiet import native_stderr_silenced
from mien_export.datasets.faces import Faces
from mien_export.networks.network import Network

# Of 48×48 grey crops. Larger ones are fewer, down to the second figure.
AVERAGED_FACES, FEWEST_AVERAGED_FACES = 256, 24
FACES_IN_AN_AVERAGE = 12


class _Embedder(nn.Module):
    """The network without its classifier, taking the channels-last input that TFLite runs on."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor) -> Tensor:
        return self.network.embed(crop.permute(0, 3, 1, 2))


@contextlib.contextmanager
def _converting(name: str) -> Iterator[None]:
    """The converters print a page of progress for a few seconds' work, and raise anything."""
    try:
        with contextlib.redirect_stdout(io.StringIO()), native_stderr_silenced():
            yield
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        raise MienError(
            f"network {name}: cannot be converted to int8 TFLite ({cause});"
            " it must pass torch.export, with no branch on its input's values"
        ) from error


def averaged_faces(faces: Faces, seed: int) -> Pixels:
    """Crops of every class that are nobody's likeness, so that they can be committed."""
    rng, labels = np.random.default_rng(seed), faces.labels
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    classes = [rows for rows in classes if len(rows) >= FACES_IN_AN_AVERAGE] or [
        np.arange(len(labels))
    ]
    count = np.clip(
        AVERAGED_FACES * 48**2 // faces.crops[0].size, FEWEST_AVERAGED_FACES, AVERAGED_FACES
    )
    groups = [
        rng.permutation(classes[i % len(classes)])[:FACES_IN_AN_AVERAGE] for i in range(count)
    ]
    return np.array([faces.crops[group].mean(axis=0).round() for group in groups], dtype=np.uint8)


def to_tflite(name: str, network: Network) -> NetworkPart:
    with _converting(name), tempfile.TemporaryDirectory() as folder:
        import litert_torch  # takes seconds, and training can start without it

        example = torch.zeros(network.example().permute(0, 2, 3, 1).shape)
        path = Path(folder) / "float.tflite"
        litert_torch.convert(_Embedder(network).eval(), (example,)).export(str(path))
        return NetworkPart(name, network.view, path.read_bytes())


def to_int8(part: NetworkPart, calibration_crops: Pixels) -> NetworkPart:
    """Weights, activations, input and output all in int8."""
    with _converting(part.name):
        from ai_edge_quantizer import calibrator, quantizer, recipe
        from ai_edge_quantizer.utils import qsv_utils

        # The default, a moving average of each face's range, clips the strongest expressions.
        ranging = calibrator.CalibrationInterpreter(
            bytearray(part.tflite),
            mode=calibrator.CalibrationMode.CALIBRATION_PRESERVE_ALL_TENSORS,
            qsv_update_func=qsv_utils.min_max_update,
        )
        run = ranging.get_signature_runner()
        for crop in calibration_crops:
            run(args_0=np.ascontiguousarray(part.view(crop)[None]))
        converter = quantizer.Quantizer(bytearray(part.tflite), recipe.static_wi8_ai8())
        model = converter.quantize(ranging.get_calibration_results()).quantized_model
        return replace(part, tflite=bytes(model))

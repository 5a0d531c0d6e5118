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

from mien.analysis.expression.features import NetworkPart
from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.common.quiet import native_stderr_silenced
from mien_export.common.messages import first_line_of
from mien_export.datasets.faces import Faces
from mien_export.networks.network import Network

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
def _converting(name: str) -> Iterator[None]:
    """The converters print a page of progress for a few seconds' work, and raise anything."""
    try:
        with contextlib.redirect_stdout(io.StringIO()), native_stderr_silenced():
            yield
    except Exception as error:
        raise MienError(
            f"network {name}: cannot be converted to int8 TFLite ({first_line_of(error)});"
            " it must pass torch.export, with no branch on its input's values"
        ) from error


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

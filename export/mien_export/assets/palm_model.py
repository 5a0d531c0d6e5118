"""Makes mien's face/palm.tflite: Google's palm detector, with its own weights, for a smaller view.

Run it as `python -m mien_export.assets.palm_model`, and put the hash into model_files.py.
"""

import hashlib

import numpy as np

from mien.analysis.face.hands import INPUT_PX
from mien.analysis.face.model_files import GOOGLES_PALM, PALM
from mien_export.networks.tflite_graph import Tensor, TfliteGraph

_PICTURE_AXES = 4


def for_input_of(content: bytes, input_px: int) -> bytes:
    """The network is all convolutions, so only its shapes need to change."""
    graph = TfliteGraph(content)
    graph.widen_half_floats()
    (given,) = map(graph.tensor, graph.inputs)
    scale = input_px / given.shape[1]
    _scale_shape(given, scale)
    for operator in graph.operators:
        (output,) = map(graph.tensor, operator.outputs)
        _scale_shape(output, scale)
        if graph.kind_of(operator) == "RESIZE_BILINEAR":
            _, size = operator.inputs
            graph.set_constant(size, np.array(output.shape[1:3], "<i4"))
    return graph.as_bytes()


def _scale_shape(tensor: Tensor, scale: float) -> None:
    """A tensor is (1, height, width, channels), or (1, anchors, values)."""
    is_picture = len(tensor.shape) == _PICTURE_AXES
    factors = (1, scale, scale, 1) if is_picture else (1, scale**2, 1)
    tensor.shape = np.multiply(tensor.shape, factors).round().astype(int).tolist()
    tensor.shapeSignature = None


if __name__ == "__main__":
    palm = for_input_of(GOOGLES_PALM.checked_path().read_bytes(), INPUT_PX)
    PALM.path.write_bytes(palm)
    print(hashlib.sha256(palm).hexdigest())

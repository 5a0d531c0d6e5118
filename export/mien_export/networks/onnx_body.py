"""An ONNX network as a PyTorch module, so that it can be trained, pruned and quantized."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx2pytorch import ConvertModel
from torch import Tensor, nn

from mien.common.errors import MienError
from mien_export.common.messages import first_line_of
from mien_export.networks.input_shape import InputShape
from mien_export.networks.network import TracedBody
from mien_export.networks.onnx_graph import read_embedder
from mien_export.recipes.network import NetworkRecipe

# Of the embedding's length. Rounding alone stays a hundred times below it.
MAX_CONVERSION_ERROR = 1e-3
_ONLY_FATAL_LOGS = 4
warnings.filterwarnings("ignore", "Using a non-tuple sequence")  # in onnx2pytorch


class OnnxBody(TracedBody):
    """Takes (faces, channels, size, size), whatever order and batch size the file has."""

    def __init__(self, model: onnx.ModelProto, shape: InputShape, embedding_tensor: str) -> None:
        super().__init__()
        self.embedding_tensor = embedding_tensor
        self._input = shape
        self.graph = _converted(model)

    def train(self, mode: bool = True) -> "OnnxBody":
        """Whatever batch norm is left stays fixed, since each picture passes through alone."""
        return super().train(False)

    def forward(self, batch: Tensor) -> Tensor:
        if len(batch) == 1:
            return self._embed_one(batch[0])[None]
        return torch.vmap(self._embed_one)(batch.contiguous())

    def _embed_one(self, picture: Tensor) -> Tensor:
        embedding: Tensor = self.graph(self.as_in_the_file(picture))
        return embedding.flatten()

    def as_in_the_file(self, picture: Tensor) -> Tensor:
        if not self._input.has_channels_first:
            picture = picture.permute(1, 2, 0)
        return picture.reshape(self._input.lengths)


def _with_plain_names(model: onnx.ModelProto) -> onnx.ModelProto:
    """Layers are named after their tensors, and PyTorch takes a dot in a name for a sublayer."""
    renamed = onnx.ModelProto()
    renamed.CopyFrom(model)
    graph = renamed.graph
    numbers = {"": ""}  # an input that is left out

    def plain(name: str) -> str:
        return numbers.setdefault(name, str(len(numbers)))

    for node in graph.node:
        node.input[:] = map(plain, list(node.input))
        node.output[:] = map(plain, list(node.output))
    for value in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        value.name = plain(value.name)
    return renamed


def _loosen_flattenings(graph: onnx.GraphProto) -> None:
    """A Reshape to one row has the row's length written into it, which pruning would break."""
    shapes = {value.name: value.type.tensor_type.shape.dim for value in graph.value_info}
    for node in graph.node:
        axes = shapes.get(node.output[0], ())
        if node.op_type == "Reshape" and len(axes) == 2 and axes[0].dim_value == 1:
            node.CopyFrom(onnx.helper.make_node("Flatten", node.input[:1], node.output, axis=0))


def _converted(model: onnx.ModelProto) -> nn.Module:
    model = _with_plain_names(model)
    _loosen_flattenings(model.graph)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns of each guess, and the result is checked
        graph: nn.Module = ConvertModel(model)
    # It keeps a second copy of every weight, which is in the file and need not be stored.
    for name, constant in list(graph.named_buffers(recurse=False)):
        graph.register_buffer(name, constant, persistent=False)
    return graph


def _simplified(
    model: onnx.ModelProto, path: Path
) -> tuple[onnx.ModelProto, onnxruntime.InferenceSession]:
    """With its constants and batch norms folded in; and ONNX Runtime, ready to run it."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ONLY_FATAL_LOGS
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "simplified.onnx"))
        try:
            session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        except Exception as error:  # its errors have no common class
            raise MienError(f"{path}: cannot be run ({first_line_of(error)})") from error
        simplified = onnx.load(options.optimized_model_filepath)
    return onnx.shape_inference.infer_shapes(simplified), session


def onnx_body(recipe: NetworkRecipe) -> OnnxBody:
    """Raises MienError unless it gives the same embeddings as ONNX Runtime does."""
    embedder = read_embedder(recipe)
    model, session = _simplified(embedder.model, recipe.file("weights"))
    body = OnnxBody(model, embedder.input, embedder.tensor).eval()

    size_px = recipe.input.size_px
    noise = np.random.default_rng(0).integers(256, size=(2, size_px, size_px, 3), dtype=np.uint8)
    batch = torch.from_numpy(np.array([*map(recipe.input, noise)])).permute(0, 3, 1, 2)
    (given,) = session.get_inputs()
    inputs = ({given.name: body.as_in_the_file(picture).numpy()} for picture in batch)
    wanted = np.array([session.run(None, feed)[0].ravel() for feed in inputs])
    with torch.no_grad():
        error = np.linalg.norm(body(batch).numpy() - wanted)
    if not error <= MAX_CONVERSION_ERROR * np.linalg.norm(wanted):
        raise MienError(
            f"{recipe.weights}: gives other embeddings in PyTorch than in ONNX Runtime; export it"
            " with another opset, or as TFLite"
        )
    return body

"""An ONNX file, checked, and cut off at its embedding."""

import math
from pathlib import Path
from typing import NamedTuple

import onnx
from onnx.inliner import inline_local_functions

from mien.common.errors import MienError
from mien_export.common.onnx_files import read_onnx
from mien_export.networks.embedding_tensor import choose_embedding
from mien_export.networks.input_shape import InputShape, input_shape
from mien_export.recipes.network import NetworkRecipe

_STANDARD_DOMAINS = ("", "ai.onnx")
_WEIGHTED = ("Conv", "Gemm", "MatMul")
# TFLite is made by following one picture through the network, which would miss the other branch.
_BRANCHING = ("If", "Loop", "Scan", "SequenceMap", "NonZero", "NonMaxSuppression")
_QUANTIZED = ("QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear")


class Embedder(NamedTuple):
    """A model whose only output is the embedding, and the file's name for that tensor."""

    model: onnx.ModelProto
    input: InputShape
    tensor: str


def read_embedder(recipe: NetworkRecipe) -> Embedder:
    path = recipe.file("weights")
    model = inline_local_functions(read_onnx(path, with_outside_weights=True))
    given = _only_input(model.graph, path)
    shape = input_shape(_lengths_of(given), recipe)
    for axis, length in zip(given.type.tensor_type.shape.dim, shape.lengths, strict=True):
        axis.dim_value = length
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    tensor = _embedding_tensor(model.graph, recipe)
    _cut_off_at(model.graph, tensor)
    _check_operators(model.graph, path)
    return Embedder(model, shape, tensor)


def _only_input(graph: onnx.GraphProto, path: Path) -> onnx.ValueInfoProto:
    """Old files list their weights among the inputs."""
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in weights]
    if len(inputs) != 1:
        names = ", ".join(value.name for value in inputs)
        raise MienError(f"{path}: has {len(inputs)} inputs ({names}); want one, for the picture")
    given: onnx.ValueInfoProto = inputs[0]
    element_type = given.type.tensor_type.elem_type
    if element_type != onnx.TensorProto.FLOAT:
        name = onnx.TensorProto.DataType.Name(element_type).lower()
        raise MienError(f"{path}: its input is {name}; export the network in float32")
    return given


def _lengths_of(value: onnx.ValueInfoProto) -> list[int | None]:
    axes = value.type.tensor_type.shape.dim
    return [axis.dim_value if axis.dim_value > 0 else None for axis in axes]


def _embedding_tensor(graph: onnx.GraphProto, recipe: NetworkRecipe) -> str:
    weighted = [node for node in graph.node if node.op_type in _WEIGHTED]
    classifies = weighted and _is_fully_connected(weighted[-1], graph)
    return choose_embedding(
        recipe,
        computed=[str(name) for node in graph.node for name in node.output],
        outputs=[str(value.name) for value in graph.output],
        classifier_input=str(weighted[-1].input[0]) if classifies else None,
        name_of=str,
    )


def _is_fully_connected(node: onnx.NodeProto, graph: onnx.GraphProto) -> bool:
    """A convolution is, when it sees a single pixel."""
    if node.op_type != "Conv":
        return True
    shapes = (_lengths_of(value) for value in graph.value_info if value.name == node.input[0])
    return any(math.prod(length or 0 for length in lengths[2:]) == 1 for lengths in shapes)


def _cut_off_at(graph: onnx.GraphProto, tensor: str) -> None:
    needed = {tensor}
    for node in reversed(list(graph.node)):
        if needed.isdisjoint(node.output):
            graph.node.remove(node)
        else:
            needed.update(node.input)
    for values in (graph.initializer, graph.input):
        for value in [value for value in values if value.name not in needed]:
            values.remove(value)
    del graph.output[:]
    graph.output.append(onnx.ValueInfoProto(name=tensor))


def _is_supported(node: onnx.NodeProto) -> bool:
    is_standard = node.domain in _STANDARD_DOMAINS and onnx.defs.has(node.op_type)
    return is_standard and node.op_type not in _BRANCHING


def _check_operators(graph: onnx.GraphProto, path: Path) -> None:
    for node in graph.node:
        if node.op_type in _QUANTIZED:
            raise MienError(
                f"{path}: is quantized already ({node.op_type}); give the float network, which"
                " `make export` quantizes for LiteRT"
            )
    unsupported = {
        f"{node.domain}.{node.op_type}".lstrip(".")
        for node in graph.node
        if not _is_supported(node)
    }
    if unsupported:
        raise MienError(
            f"{path}: unsupported operator {', '.join(sorted(unsupported))}; want ONNX's standard"
            " operators, with no branch or loop"
        )

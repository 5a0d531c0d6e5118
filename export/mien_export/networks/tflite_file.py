"""A user's TFLite network: checked, cut off at its embedding, and fitted to the device's call."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from mien.analysis.expression.features import NetworkPart
from mien.analysis.imaging.crop import View
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.common.limits import MAX_BUNDLE_BYTES
from mien_export.common.messages import first_line_of
from mien_export.networks.embedding_tensor import choose_embedding
from mien_export.networks.input_shape import input_shape
from mien_export.networks.tflite_graph import (
    FLOAT32,
    INT8,
    Operator,
    Tensor,
    TfliteGraph,
    is_quantized,
    type_name,
)
from mien_export.recipes.network import NetworkRecipe

_WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
_WHOLE_NUMBERS = ("int8", "uint8")
# A quantized input shows the values that the network was made for. Their range and that of black to
# white must overlap in this share of the wider one.
LEAST_SHARED_RANGE = 0.6


class GivenNetwork(NamedTuple):
    """`tensor` is the file's name for the embedding."""

    part: NetworkPart
    tensor: str
    is_quantized: bool


def read_tflite(recipe: NetworkRecipe) -> GivenNetwork:
    """Raises MienError unless the device's code can run it."""
    graph = _read(recipe.file("weights"))
    embedding = _embedding_tensor(graph, recipe)
    tensor = graph.name_of(embedding)
    graph.cut_off_at(embedding)
    if custom := graph.custom_operators():
        raise MienError(
            f"{recipe.weights}: unsupported operator {', '.join(custom)}; want only those that are"
            " built into LiteRT, so no Flex, Edge TPU or custom ones"
        )
    _fit_input(graph, recipe)
    if graph.tensor(embedding).type not in (FLOAT32, INT8):
        graph.give_floats()
    graph.widen_half_floats()
    part = NetworkPart(recipe.name, recipe.input, graph.as_bytes())
    _try_out(part, recipe.file("weights"))
    return GivenNetwork(part, tensor, any(map(is_quantized, graph.tensors)))


def _read(path: Path) -> TfliteGraph:
    if path.stat().st_size > MAX_BUNDLE_BYTES:
        raise MienError(f"{path}: larger than the {MAX_BUNDLE_BYTES >> 20} MB that a bundle may be")
    content = path.read_bytes()
    if not schema.Model.ModelBufferHasIdentifier(content.ljust(8), 0):
        raise MienError(f"{path}: not a TFLite model")
    try:
        graph = TfliteGraph(content)
    except Exception as error:  # a flatbuffer's reader raises what the bytes lead it to
        raise MienError(f"{path}: a damaged TFLite model; copy it again") from error
    if len(graph.inputs) != 1:
        names = ", ".join(map(graph.name_of, graph.inputs))
        raise MienError(
            f"{path}: has {len(graph.inputs)} inputs ({names}); want one, for the picture"
        )
    return graph


def _embedding_tensor(graph: TfliteGraph, recipe: NetworkRecipe) -> int:
    weighted = [operator for operator in graph.operators if graph.kind_of(operator) in _WEIGHTED]
    classifies = weighted and _is_fully_connected(weighted[-1], graph)
    return choose_embedding(
        recipe,
        computed=[int(index) for operator in graph.operators for index in operator.outputs],
        outputs=graph.outputs,
        classifier_input=int(weighted[-1].inputs[0]) if classifies else None,
        name_of=graph.name_of,
    )


def _is_fully_connected(operator: Operator, graph: TfliteGraph) -> bool:
    """A convolution is, when it sees a single pixel."""
    if graph.kind_of(operator) == "FULLY_CONNECTED":
        return True
    lengths = _lengths_of(graph.tensor(operator.inputs[0]))
    return lengths[1:3] == [1, 1]


def _lengths_of(tensor: Tensor) -> list[int | None]:
    lengths = tensor.shapeSignature or tensor.shape or []
    return [length if length > 0 else None for length in lengths]


def _fit_input(graph: TfliteGraph, recipe: NetworkRecipe) -> None:
    """The device writes one picture with its channels last, in float32 or int8."""
    given = graph.tensor(graph.inputs[0])
    shape = input_shape(_lengths_of(given), recipe)
    given.shape = list(shape.lengths)
    given.shapeSignature = None
    if given.type != FLOAT32:
        _check_whole_numbers(given, recipe)
    if given.type not in (FLOAT32, INT8):
        graph.take_floats()
    if shape.has_channels_first and recipe.input.channels > 1:
        graph.take_channels_last()


def _check_whole_numbers(given: Tensor, recipe: NetworkRecipe) -> None:
    if type_name(given) not in _WHOLE_NUMBERS:
        raise MienError(
            f"{recipe.weights}: its input is {type_name(given)}; want float32, int8 or uint8"
        )
    if not is_quantized(given):  # they stand for themselves
        given.quantization = schema.QuantizationParametersT(scale=[1.0], zeroPoint=[0])
    if recipe.input.mean is not None:
        _check_range(given, recipe)


def _check_range(given: Tensor, recipe: NetworkRecipe) -> None:
    levels = np.iinfo(type_name(given))
    scale = float(given.quantization.scale[0])
    zero_point = int(given.quantization.zeroPoint[0])
    lowest, highest = (scale * (level - zero_point) for level in (levels.min, levels.max))
    black = float(recipe.input(_plain_crop(recipe.input, 0)).min())
    white = float(recipe.input(_plain_crop(recipe.input, 255)).max())
    shared = min(white, highest) - max(black, lowest)
    if shared < LEAST_SHARED_RANGE * max(white - black, highest - lowest):
        raise MienError(
            f"{recipe.weights}: takes values from {lowest:.3g} to {highest:.3g}, but the mean and"
            f" std in networks.{recipe.name}.input give {black:.3g} to {white:.3g}"
        )


def _plain_crop(view: View, level: int) -> Pixels:
    return np.full((view.size_px, view.size_px), level, np.uint8)


def _try_out(part: NetworkPart, path: Path) -> None:
    try:
        embedding = part.start()(_plain_crop(part.view, 128))
    except (RuntimeError, ValueError) as error:
        raise MienError(f"{path}: LiteRT cannot run it ({first_line_of(error)})") from error
    if not np.isfinite(embedding).all():
        raise MienError(f"{path}: its embedding is not finite; check the input's mean and std")

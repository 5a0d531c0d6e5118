"""Which of pruning and int8 each network could take, for the report."""

import math

from pydantic import BaseModel

from mien.analysis.expression.features import NetworkPart
from mien_export.networks.tflite_graph import TfliteGraph
from mien_export.packing.parts import FinalNetwork, TfliteNetwork
from mien_export.packing.prune import why_not_prunable


class StepTaken(BaseModel):
    """Whether a step was taken, and if not, why."""

    is_taken: bool
    note: str = ""


class Treatment(BaseModel):
    """`embedding` says which tensor was taken, where the network came as a file."""

    architecture: str
    embedding: str
    pruning: StepTaken
    int8: StepTaken


def _pruning(network: FinalNetwork) -> StepTaken:
    if isinstance(network, TfliteNetwork):
        return StepTaken(is_taken=False, note="a TFLite file cannot be pruned")
    if network.may_have_zeroed_channels:
        kept_share = network.without_zeroed_channels().size / network.load().size
        if kept_share < 1:
            return StepTaken(is_taken=True, note=f"{kept_share:.0%} of its weights are left")
    obstacle = why_not_prunable(network.load())
    return StepTaken(is_taken=False, note=obstacle or "it could be, in a channels phase")


def _int8(part: NetworkPart, reason_against: str | None) -> StepTaken:
    if reason_against:
        return StepTaken(is_taken=False, note=reason_against)
    in_float = TfliteGraph(part.tflite).float_operators()
    note = f"except {', '.join(in_float)}, in float" if in_float else ""
    return StepTaken(is_taken=True, note=note)


def _embedding(network: FinalNetwork, part: NetworkPart) -> str:
    graph = TfliteGraph(part.tflite)
    width = f"{math.prod(graph.tensor(graph.outputs[0]).shape)} numbers"
    tensor = network.embedding_tensor
    return f"{width}, from the tensor {tensor!r}" if tensor else width


def treatment_of(network: FinalNetwork, part: NetworkPart, against_int8: str | None) -> Treatment:
    """`part` is the network as it is in the bundle."""
    return Treatment(
        architecture=network.recipe.architecture,
        embedding=_embedding(network, part),
        pruning=_pruning(network),
        int8=_int8(part, against_int8),
    )

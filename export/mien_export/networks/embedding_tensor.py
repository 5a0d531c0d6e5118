"""Which tensor of an ONNX or TFLite file is taken as the embedding."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from mien.common.errors import MienError
from mien_export.common.messages import first_few
from mien_export.recipes.network import NetworkRecipe

# ONNX knows a tensor by its name, and TFLite by its index.
TensorId = TypeVar("TensorId", str, int)


def choose_embedding(
    recipe: NetworkRecipe,
    *,
    computed: Sequence[TensorId],
    outputs: Sequence[TensorId],
    classifier_input: TensorId | None,
    name_of: Callable[[TensorId], str],
) -> TensorId:
    """What the recipe names; or else the input of a last layer that classifies; or the output."""
    key = f"networks.{recipe.name}.embedding_tensor"
    by_name = {name_of(tensor): tensor for tensor in computed}
    if recipe.embedding_tensor:
        if recipe.embedding_tensor not in by_name:
            last = first_few(list(reversed(by_name)))
            raise MienError(f"{key}: {recipe.weights} has no such tensor; its last are {last}")
        return by_name[recipe.embedding_tensor]
    if len(outputs) != 1:
        names = ", ".join(map(name_of, outputs))
        raise MienError(f"{recipe.weights}: has several outputs ({names}); name a tensor in {key}")
    return outputs[0] if classifier_input is None else classifier_input

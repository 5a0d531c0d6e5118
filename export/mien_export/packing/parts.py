"""From stored weights to the extractors that the device runs."""

from mien.analysis.expression.bovw import Vocabulary
from mien.analysis.expression.features import NetworkPart, Part, WordsPart
from mien.common.arrays import Arrays
from mien_export.networks.build import build_network
from mien_export.networks.network import Network
from mien_export.networks.stored import to_state
from mien_export.packing.prune import cut_channels
from mien_export.packing.quantize import to_tflite
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe


def loaded(recipe: NetworkRecipe, weights: Arrays) -> Network:
    network = build_network(recipe, classes=len(weights["classifier.bias"]))
    network.load_state_dict(to_state(weights))
    return network


def in_float(recipe: NetworkRecipe, weights: Arrays) -> NetworkPart:
    """Without any channels that training has zeroed."""
    network = loaded(recipe, weights)
    if recipe.start_from or any(phase.kind == "channels" for phase in recipe.phases):
        network = cut_channels(network)
    return to_tflite(recipe.name, network)


def with_words(
    networks: list[NetworkPart], vocabulary: Vocabulary | None, recipe: Recipe
) -> tuple[Part, ...]:
    return (*networks, WordsPart(vocabulary, recipe.bovw.settings)) if vocabulary else (*networks,)

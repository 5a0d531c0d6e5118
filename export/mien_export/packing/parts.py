"""From stored weights to the extractors that the device runs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mien.analysis.expression.bovw import Vocabulary
from mien.analysis.expression.features import NetworkPart, Part, WordsPart
from mien.common.arrays import Arrays, Pixels
from mien_export.networks.build import load_network
from mien_export.networks.network import Network
from mien_export.packing.prune import cut_channels
from mien_export.packing.quantize import to_int8, to_tflite
from mien_export.packing.trained import Weights
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe


class StoredNetwork(NamedTuple):
    """Weights, and the recipe of the training that ended with them."""

    recipe: NetworkRecipe
    weights: Arrays

    def load(self) -> Network:
        return load_network(self.recipe, self.weights)

    def without_zeroed_channels(self) -> Network:
        """Only a network that may have some is traced, since a user's may not bear it."""
        has_channels_phase = any(phase.kind == "channels" for phase in self.recipe.phases)
        if has_channels_phase or self.recipe.start_from:
            return cut_channels(self.load())
        return self.load()

    def in_float(self) -> NetworkPart:
        return to_tflite(self.recipe.name, self.without_zeroed_channels())


def final_networks(recipe: Recipe, weights: Mapping[str, Weights]) -> list[StoredNetwork]:
    """The bundle's networks: distilled where the training has that, or else as DSD left them."""
    networks = []
    for network in recipe.fused_networks:
        stored = weights[network.name]
        if stored.distilled:
            networks.append(StoredNetwork(recipe.students[network.name], stored.distilled))
        else:
            networks.append(StoredNetwork(network, stored.final))
    return networks


def int8_networks(
    recipe: Recipe, weights: Mapping[str, Weights], calibration_crops: Pixels
) -> list[NetworkPart]:
    """The bundle's networks, as the device runs them."""
    networks = final_networks(recipe, weights)
    return [to_int8(network.in_float(), calibration_crops) for network in networks]


def with_words(
    networks: Sequence[NetworkPart], vocabulary: Vocabulary | None, recipe: Recipe
) -> tuple[Part, ...]:
    if vocabulary is None:
        return tuple(networks)
    return (*networks, WordsPart(vocabulary, recipe.bovw.settings))

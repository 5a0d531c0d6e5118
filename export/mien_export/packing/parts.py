"""From stored weights to the extractors that the device runs."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mien.analysis.expression.bovw import Vocabulary
from mien.analysis.expression.features import NetworkPart, Part, WordsPart
from mien.common.arrays import Arrays, Floats, Pixels
from mien_export.networks.build import load_network
from mien_export.networks.network import Network
from mien_export.networks.tflite_file import read_tflite
from mien_export.packing.prune import cut_channels
from mien_export.packing.quantize import to_int8, to_tflite
from mien_export.packing.trained import Trained, Weights
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe


class StoredNetwork(NamedTuple):
    """Weights, and the recipe of the training that ended with them."""

    recipe: NetworkRecipe
    weights: Arrays

    def load(self) -> Network:
        return load_network(self.recipe, self.weights)

    @property
    def embedding_tensor(self) -> str | None:
        return self.load().embedding_tensor if self.recipe.architecture == "onnx" else None

    @property
    def may_have_zeroed_channels(self) -> bool:
        return self.recipe.is_pruned or self.recipe.start_from is not None

    def without_zeroed_channels(self) -> Network:
        """Only a network that may have some is traced, since a user's may not bear it."""
        return cut_channels(self.load()) if self.may_have_zeroed_channels else self.load()

    def in_float(self) -> NetworkPart:
        return to_tflite(self.recipe.name, self.without_zeroed_channels())

    def embed_crops(self, crops: Pixels) -> Floats:
        """In PyTorch, with nothing cut or converted."""
        return self.load().embed_crops(crops)


class TfliteNetwork:
    """A user's file. Nothing of it is stored: a training knows it by its hash."""

    def __init__(self, recipe: NetworkRecipe) -> None:
        self.recipe = recipe
        self.given = read_tflite(recipe)
        self.embedding_tensor = self.given.tensor

    def in_float(self) -> NetworkPart:
        """Unless it came quantized."""
        return self.given.part

    def embed_crops(self, crops: Pixels) -> Floats:
        embed = self.given.part.start()
        return np.array([embed(crop) for crop in crops])


FinalNetwork = StoredNetwork | TfliteNetwork


def _final_network(
    network: NetworkRecipe, recipe: Recipe, weights: Mapping[str, Weights]
) -> FinalNetwork:
    if not network.can_learn:
        return TfliteNetwork(network)
    stored = weights[network.name]
    if stored.distilled:
        return StoredNetwork(recipe.students[network.name], stored.distilled)
    return StoredNetwork(network, stored.final)


def final_networks(recipe: Recipe, weights: Mapping[str, Weights]) -> list[FinalNetwork]:
    """The bundle's networks: distilled where the training has that, or else as DSD left them."""
    return [_final_network(network, recipe, weights) for network in recipe.fused_networks]


def quantized(
    network: NetworkPart,
    calibration_crops: Pixels,
    int8_files: Mapping[str, bytes],
    spared: Container[str],
) -> NetworkPart:
    """`int8_files` are those that training has made, and `spared` networks stay as they are."""
    if network.name in int8_files:
        return replace(network, tflite=int8_files[network.name])
    return network if network.name in spared else to_int8(network, calibration_crops)


def int8_networks(
    recipe: Recipe, trained: Trained, in_float: Iterable[NetworkPart] | None = None
) -> list[NetworkPart]:
    """The bundle's networks, as the device runs them. Given `in_float`, none is converted again."""
    if in_float is None:
        in_float = (network.in_float() for network in final_networks(recipe, trained.weights))
    calibration = trained.faces.calibration
    spared = trained.record.against_int8
    return [quantized(network, calibration, trained.int8_files, spared) for network in in_float]


def with_words(
    networks: Sequence[NetworkPart], vocabulary: Vocabulary | None, recipe: Recipe
) -> tuple[Part, ...]:
    if vocabulary is None:
        return tuple(networks)
    return (*networks, WordsPart(vocabulary, recipe.bovw.settings))

"""Checking the networks that a user brings, before any data is read or anything is trained."""

import logging

from mien.common.errors import MienError
from mien_export.networks.build import build_network
from mien_export.packing.parts import TfliteNetwork
from mien_export.packing.prune import why_not_prunable
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe

log = logging.getLogger(__name__)
_ANY_NUMBER_OF_CLASSES = 2


def check_users_networks(recipe: Recipe) -> None:
    for network in recipe.fused_networks:
        if network.is_the_users:
            _check(network, recipe.students.get(network.name, network))


def _check(network: NetworkRecipe, student: NetworkRecipe) -> None:
    if network.can_learn:
        built = build_network(network, _ANY_NUMBER_OF_CLASSES, pretrained=not network.start_from)
        tensor = built.embedding_tensor
        obstacle = why_not_prunable(built) if network.is_pruned or student.is_pruned else None
        if obstacle:
            raise MienError(f"network {network.name}: {obstacle}; remove its channels phases")
    else:
        tensor = TfliteNetwork(network).embedding_tensor
    if tensor:
        log.info("%s: its embedding is the tensor %r", network.name, tensor)

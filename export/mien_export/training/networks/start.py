"""The weights that a network's training starts from."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from mien.common.errors import MienError
from mien_export.networks.build import build_network
from mien_export.networks.network import Network
from mien_export.networks.stored import to_state
from mien_export.packing.trained import SHIPPED, Record, read_weights, records_in
from mien_export.recipes.network import NetworkRecipe


class Origin(NamedTuple):
    """An earlier training, and the key of the weights that are taken from it."""

    folder: Path
    record: Record
    key: str


def origin_of(recipe: NetworkRecipe, folder: Path) -> Origin | None:
    """The training that `start_from` names: in `folder`, or else among mien's own."""
    if recipe.start_from is None:
        return None
    for place in (folder, SHIPPED):
        record = records_in(place).get(recipe.start_from)
        if record is None or recipe.name not in record.networks:
            continue
        network = record.networks[recipe.name]
        if not recipe.start_distilled:
            return Origin(place, record, network.key)
        if network.distillation:
            return Origin(place, record, network.distillation.key)
    kind = "distilled network" if recipe.start_distilled else "network"
    raise MienError(
        f"networks.{recipe.name}.start_from: no trained recipe {recipe.start_from!r} has a {kind}"
        f" {recipe.name}; train that first"
    )


def _relabelled(
    old: Tensor, old_labels: tuple[str, ...], fresh: Tensor, labels: tuple[str, ...]
) -> Tensor:
    """A classifier's `fresh` rows, with the `old` one for each label that both have."""
    rows = fresh.clone()
    if old.shape[1:] == fresh.shape[1:]:
        for index, label in enumerate(labels):
            if label in old_labels:
                rows[index] = old[old_labels.index(label)]
    return rows


def at_its_start(
    recipe: NetworkRecipe, labels: tuple[str, ...], origin: Origin | None, seed: int
) -> Network:
    torch.manual_seed(seed)
    network = build_network(recipe, len(labels), pretrained=origin is None)
    if origin is None:
        return network
    weights = read_weights(origin.folder, origin.record, recipe.name)
    state = to_state(weights.distilled if recipe.start_distilled else weights.final)
    for name, fresh in network.classifier.state_dict(prefix="classifier.").items():
        state[name] = _relabelled(state[name], origin.record.labels, fresh, labels)
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise MienError(
            f"networks.{recipe.name}: its layers differ from those in {recipe.start_from}"
        ) from error
    return network

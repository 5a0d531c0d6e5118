"""A recipe's networks: taken from an earlier training that is the same, or else trained."""

import logging
from pathlib import Path

import torch

from mien.common.errors import MienError
from mien_export.common.cache import key_of, stage_path
from mien_export.datasets.faces import Dataset
from mien_export.networks.build import build_network
from mien_export.networks.history import History
from mien_export.networks.network import Network
from mien_export.networks.stored import to_arrays, to_state
from mien_export.packing.trained import (
    SHIPPED,
    NetworkRecord,
    Record,
    Weights,
    read_weights,
    records_in,
)
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import Recipe
from mien_export.training.networks.dsd import Checkpoints, train_network

log = logging.getLogger(__name__)
Learnt = tuple[NetworkRecord, Weights]


def origin_of(recipe: NetworkRecipe, folder: Path) -> tuple[Path, Record] | None:
    """The training that `start_from` names: in `folder`, or else among mien's own."""
    if recipe.start_from is None:
        return None
    for place in (folder, SHIPPED):
        record = records_in(place).get(recipe.start_from)
        if record and recipe.name in record.networks:
            return place, record
    raise MienError(
        f"networks.{recipe.name}.start_from: no trained recipe {recipe.start_from!r} has a network"
        f" {recipe.name}; train that first"
    )


def _key(recipe: NetworkRecipe, seed: int, dataset: Dataset, folder: Path) -> str:
    origin = origin_of(recipe, folder)
    start = origin and origin[1].networks[recipe.name].key
    return key_of(recipe.identity(), seed, dataset.fingerprint, start)


def _at_its_start(
    recipe: NetworkRecipe, seed: int, labels: tuple[str, ...], folder: Path
) -> Network:
    origin = origin_of(recipe, folder)
    torch.manual_seed(seed)
    network = build_network(recipe, len(labels), pretrained=origin is None)
    if origin:
        state, known = to_state(read_weights(*origin, recipe.name).final), origin[1].labels
        for name, fresh in network.classifier.state_dict(prefix="classifier.").items():
            rows = zip(labels, fresh, strict=True)
            kept = [
                state[name][known.index(label)] if label in known else row for label, row in rows
            ]
            state[name] = torch.stack(kept) if kept[0].shape == fresh[0].shape else fresh
        try:
            network.load_state_dict(state)
        except RuntimeError as error:
            raise MienError(
                f"networks.{recipe.name}: its layers differ from those in {recipe.start_from}"
            ) from error
    return network


def _earlier(key: str, folder: Path) -> Learnt | None:
    for record in records_in(folder).values():
        for name, network in record.networks.items():
            if network.key == key:
                return network, read_weights(folder, record, name)
    return None


def learn_networks(
    recipe: Recipe, dataset: Dataset, folder: Path, cache: Path
) -> dict[str, Learnt]:
    learnt, waiting = {}, []
    # All are built first, so that a wrong file in the last shows before the first is trained.
    for wanted in recipe.trained_networks:
        key = _key(wanted, recipe.seed, dataset, folder)
        if earlier := _earlier(key, folder):
            log.info("%s: already trained, in %s", wanted.name, folder)
            learnt[wanted.name] = earlier
        else:
            waiting.append(
                (wanted, key, _at_its_start(wanted, recipe.seed, dataset.labels, folder))
            )
    for wanted, key, network in waiting:
        final, last_dense, history = Checkpoints(network.state_dict(), {}, History())
        if wanted.phases:
            checkpoint = stage_path(cache, "network.pt", key)
            final, last_dense, history = train_network(
                network, wanted, recipe.seed, dataset.train, dataset.validation, checkpoint
            )
        weights = Weights(to_arrays(final), to_arrays(last_dense))
        learnt[wanted.name] = NetworkRecord(key=key, history=history), weights
    return {wanted.name: learnt[wanted.name] for wanted in recipe.trained_networks}

"""Putting a user's networks into int8 while the data is at hand, or finding that they cannot be.

Averaged faces are too smooth to calibrate a network that has not learnt from faces alone: an
ImageNet ResNet keeps a cosine of 0.97 with them, and 0.99 with real ones.
"""

import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mien.analysis.expression.features import NetworkPart
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien_export.datasets.faces import Dataset
from mien_export.packing.embeddings import dense, embed_all, mean_cosine
from mien_export.packing.parts import FinalNetwork, TfliteNetwork, final_networks
from mien_export.packing.quantize import to_int8
from mien_export.packing.trained import Weights
from mien_export.recipes.recipe import Recipe

log = logging.getLogger(__name__)
CALIBRATION_FACES = 64
CHECKED_FACES = 200


class Trials(NamedTuple):
    """The int8 file of each network that took it, and the reason for each that stays as it is."""

    files: dict[str, bytes]
    against: dict[str, str]


class _Unfit(Exception):
    """The message is the reason."""


def _likeness(before: NetworkPart, after: NetworkPart, crops: Pixels) -> float:
    first, second = (dense(embed_all(part, crops, with_mirror=False)) for part in (before, after))
    return mean_cosine(first, second)


def _in_int8(network: FinalNetwork, recipe: Recipe, dataset: Dataset, check: Pixels) -> bytes:
    if network.recipe.name in recipe.features.in_float:
        raise _Unfit("the recipe's features.in_float names it")
    if isinstance(network, TfliteNetwork) and network.given.is_quantized:
        raise _Unfit("it came quantized, and stays as it is")

    def some_of(crops: Pixels, count: int) -> Pixels:
        return crops[np.random.default_rng(recipe.seed).permutation(len(crops))[:count]]

    in_float = network.in_float()
    try:
        in_int8 = to_int8(in_float, some_of(dataset.train.crops, CALIBRATION_FACES))
    except MienError as error:
        raise _Unfit(str(error).removeprefix(f"network {in_float.name}: ")) from error
    real = some_of(dataset.validation.crops, CHECKED_FACES)
    cosine = min(_likeness(in_float, in_int8, crops) for crops in (real, check))
    budget = recipe.budget.min_mean_cosine
    if not cosine >= budget:
        raise _Unfit(f"int8 would leave a cosine of {cosine:.4f}, and the budget is {budget}")
    return in_int8.tflite


def try_int8(
    recipe: Recipe, weights: Mapping[str, Weights], dataset: Dataset, check: Pixels
) -> Trials:
    """`check` has the averaged faces on which export will test the bundle."""
    trials = Trials(files={}, against={})
    for network in final_networks(recipe, weights):
        name = network.recipe.name
        if not (network.recipe.is_the_users or name in recipe.features.in_float):
            continue
        try:
            trials.files[name] = _in_int8(network, recipe, dataset, check)
        except _Unfit as reason:
            log.info("%s is not put into int8: %s", name, reason)
            trials.against[name] = str(reason)
    return trials

"""Finding out, before the bank is embedded, which of a user's networks can be put into int8."""

import logging
from collections.abc import Mapping

import numpy as np

from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien_export.packing.embeddings import dense, embed_all
from mien_export.packing.parts import FinalNetwork, TfliteNetwork, final_networks
from mien_export.packing.quantize import to_int8
from mien_export.packing.trained import AveragedFaces, Weights
from mien_export.recipes.recipe import Recipe

log = logging.getLogger(__name__)
REAL_FACES = 200


def _reason_against(
    network: FinalNetwork, recipe: Recipe, faces: AveragedFaces, real_crops: Pixels
) -> str | None:
    if network.recipe.name in recipe.features.in_float:
        return "the recipe's features.in_float names it"
    if not network.recipe.is_the_users:
        return None
    if isinstance(network, TfliteNetwork) and network.given.is_quantized:
        return "it came quantized, and stays as it is"
    in_float = network.in_float()
    try:
        in_int8 = to_int8(in_float, faces.calibration)
    except MienError as error:
        return str(error).removeprefix(f"network {in_float.name}: ")

    def mean_cosine(crops: Pixels) -> float:
        before = dense(embed_all(in_float, crops, with_mirror=False))
        after = dense(embed_all(in_int8, crops, with_mirror=False))
        return float((before * after).sum(axis=1).mean())

    cosine = min(mean_cosine(faces.check), mean_cosine(real_crops))
    budget = recipe.budget.min_mean_cosine
    if cosine >= budget:
        return None
    return f"int8 would leave a cosine of {cosine:.4f}, and the budget is {budget}"


def reasons_against_int8(
    recipe: Recipe, weights: Mapping[str, Weights], faces: AveragedFaces, validation_crops: Pixels
) -> dict[str, str]:
    """For each network that is to stay as it is."""
    real_crops = np.random.default_rng(recipe.seed).permutation(validation_crops)[:REAL_FACES]
    reasons = {}
    for network in final_networks(recipe, weights):
        reason = _reason_against(network, recipe, faces, real_crops)
        if reason:
            log.info("%s is not put into int8: %s", network.recipe.name, reason)
            reasons[network.recipe.name] = reason
    return reasons

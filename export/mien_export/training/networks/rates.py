"""The optimizers, and their learning rates over time."""

import itertools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mien_export.networks.network import Network
from mien_export.recipes.network import NetworkRecipe, Phase, Plateau
from mien_export.training.networks.muon import Muon

ADAMW_SHARE_OF_MUON = 0.1
WEIGHT_DECAY = 0.01
SGD_MOMENTUM = 0.9
WARM_UP_EPOCHS = 0.25
DEPTHS = 12
ParameterGroup = dict[str, Any]


def _kernels_for_muon(network: Network) -> list[Tensor]:
    """Those that a batch norm follows, except the first, which reads the pixels."""
    layers = [layer for layer in network.modules() if not list(layer.children())]
    kernels: list[Tensor] = [
        layer.weight
        for layer, following in itertools.pairwise(layers)
        if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d)
    ]
    return kernels[1:]


def _by_depth(parameters: list[nn.Parameter], first_layer_share: float) -> list[ParameterGroup]:
    """Rates that rise from the first layer to the last, which spares what pre-training learnt."""
    count = min(DEPTHS, len(parameters)) if first_layer_share < 1 else 1
    shares = np.geomspace(1, first_layer_share, count)[::-1]
    places = np.array_split(np.arange(len(parameters)), count)
    return [
        {"params": [parameters[place] for place in theirs], "share": float(share)}
        for theirs, share in zip(places, shares, strict=True)
    ]


def optimizers_for(network: Network, recipe: NetworkRecipe) -> list[torch.optim.Optimizer]:
    rate = recipe.learning_rate
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = _by_depth(parameters, recipe.first_layer_share)
    if recipe.optimizer == "sgd":
        return [torch.optim.SGD(groups, rate, momentum=SGD_MOMENTUM)]
    kernels = _kernels_for_muon(network)
    if recipe.optimizer == "adamw" or not kernels:
        return [torch.optim.AdamW(groups, rate, weight_decay=WEIGHT_DECAY)]
    taken = set(kernels)
    rest = [parameter for parameter in parameters if parameter not in taken]
    adamw = torch.optim.AdamW(rest, ADAMW_SHARE_OF_MUON * rate, weight_decay=WEIGHT_DECAY)
    return [Muon(kernels, rate), adamw]


def set_rates(optimizer: torch.optim.Optimizer, share: float) -> None:
    """To this share of those that it was made with."""
    for group in optimizer.param_groups:
        group["lr"] = optimizer.defaults["lr"] * share * group.get("share", 1.0)


def _after_plateaus(plateau: Plateau, accuracies: list[float], first_rate: float) -> float:
    share = 1.0
    best = -1.0
    epochs_without_gain = 0
    for accuracy in accuracies:
        epochs_without_gain = 0 if accuracy > best else epochs_without_gain + 1
        best = max(best, accuracy)
        if epochs_without_gain > plateau.patience:
            share *= plateau.factor
            epochs_without_gain = 0
    return max(share, plateau.lowest_rate / first_rate)


def _on_schedule(phases: list[Phase], epochs_done: float) -> float:
    """A short rise to a peak at the start and at each restart, then a straight fall to 0."""
    peaks = {0: 1.0}
    epochs = 0
    for phase in phases:
        if phase.restart:
            peaks[epochs] = phase.restart
        epochs += phase.epochs
    since = max(start for start in peaks if start <= epochs_done)
    until = min((start for start in peaks if start > epochs_done), default=epochs)
    rising = (epochs_done - since) / WARM_UP_EPOCHS
    falling = (until - epochs_done) / (until - since)
    return peaks[since] * min(rising, falling)


def rate_share(recipe: NetworkRecipe, epochs_done: float, accuracies: list[float]) -> float:
    """The share of the recipe's learning rate that applies at this point of the training."""
    if recipe.plateau:
        return _after_plateaus(recipe.plateau, accuracies, recipe.learning_rate)
    return _on_schedule(recipe.phases, epochs_done)

"""The optimizers, and their learning rates over time."""

import itertools

import torch
from torch import nn

from mien_export.networks.network import Network
from mien_export.recipes.network import NetworkRecipe, Plateau
from mien_export.training.networks.muon import Muon

ADAMW_SHARE_OF_MUON = 0.1
WARM_UP_EPOCHS = 0.25


def optimizers_for(network: Network, recipe: NetworkRecipe) -> list[torch.optim.Optimizer]:
    learning, rate = [p for p in network.parameters() if p.requires_grad], recipe.learning_rate
    if recipe.optimizer == "sgd":
        return [torch.optim.SGD(learning, rate, momentum=0.9)]
    layers = [layer for layer in network.modules() if not [*layer.children()]]
    kernels = [
        layer.weight
        for layer, following in itertools.pairwise(layers)
        if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d)
    ][1:]
    if recipe.optimizer == "adamw" or not kernels:
        return [torch.optim.AdamW(learning, rate, weight_decay=0.01)]
    rest = [p for p in learning if not any(p is kernel for kernel in kernels)]
    adamw = torch.optim.AdamW(rest, ADAMW_SHARE_OF_MUON * rate, weight_decay=0.01)
    return [Muon(kernels, rate), adamw]


def _after_plateaus(plateau: Plateau, accuracies: list[float], first_rate: float) -> float:
    share, best, waited = 1.0, -1.0, 0
    for accuracy in accuracies:
        best, waited = max(best, accuracy), 0 if accuracy > best else waited + 1
        if waited > plateau.patience:
            share, waited = share * plateau.factor, 0
    return max(share, plateau.lowest_rate / first_rate)


def rate_share(recipe: NetworkRecipe, epochs_done: float, accuracies: list[float]) -> float:
    """Of the recipe's rate. Without a plateau rule, it falls to 0 by each restart and the end."""
    if recipe.plateau:
        return _after_plateaus(recipe.plateau, accuracies, recipe.learning_rate)
    starts = [0, *itertools.accumulate(phase.epochs for phase in recipe.phases)]
    restarts = {start: p.restart for start, p in zip(starts, recipe.phases, strict=False)}
    peaks = {0: 1.0} | {start: peak for start, peak in restarts.items() if peak}
    since = max(start for start in peaks if start <= epochs_done)
    until = min((start for start in peaks if start > epochs_done), default=starts[-1])
    rising, falling = (
        (epochs_done - since) / WARM_UP_EPOCHS,
        (until - epochs_done) / (until - since),
    )
    return peaks[since] * min(rising, falling)

"""Which single weights a sparse phase holds at zero, and the scan that says how many."""

from collections.abc import Callable

import torch
from torch import nn

from mien_export.networks.history import SCANNED_SPARSITIES, Scan
from mien_export.networks.network import Network
from mien_export.packing.prune import Masks


def kernel_names(network: Network, spared: int) -> list[str]:
    """The kernels that learn, less those of the first `spared` layers, which bear pruning worst."""
    layers = [
        (f"body.{name}.weight", layer)
        for name, layer in network.body.named_modules()
        if isinstance(layer, nn.Conv2d | nn.Linear)
    ]
    return [name for name, layer in layers[spared:] if layer.weight.requires_grad]


def magnitude_masks(network: Network, sparsities: dict[str, float]) -> Masks:
    masks = {}
    for name, sparsity in sparsities.items():
        sizes = network.get_parameter(name).detach().abs()
        zeros = round(sparsity * sizes.numel())
        if zeros:
            masks[name] = sizes > sizes.flatten().kthvalue(zeros).values
    return masks


@torch.no_grad()
def apply_masks(network: Network, masks: Masks) -> None:
    for name, keep in masks.items():
        network.get_parameter(name).mul_(keep)


@torch.no_grad()
def scan_layers(network: Network, names: list[str], accuracy: Callable[[], float]) -> Scan:
    """Prune each kernel alone to each sparsity, measure `accuracy`, and restore the kernel."""
    accuracies: dict[str, list[float]] = {}
    for name in names:
        kernel = network.get_parameter(name)
        whole = kernel.clone()
        accuracies[name] = []
        for sparsity in SCANNED_SPARSITIES:
            apply_masks(network, magnitude_masks(network, {name: sparsity}))
            accuracies[name].append(accuracy())
            kernel.copy_(whole)
    return Scan(baseline=accuracy(), accuracies=accuracies)

"""Which single weights a sparse phase holds at zero, and the scan that says how many."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from mien_export.networks.history import SCANNED_SPARSITIES, Scan
from mien_export.networks.network import Network

Masks = dict[str, Tensor]


def kernel_names(network: Network, spared: int) -> list[str]:
    """The kernels that learn, less those of the first `spared` layers, which are the touchiest."""
    layers = [
        (f"body.{name}.weight", layer)
        for name, layer in network.body.named_modules()
        if isinstance(layer, nn.Conv2d | nn.Linear)
    ]
    return [name for name, layer in layers[spared:] if layer.weight.requires_grad]


def magnitude_masks(network: Network, sparsities: dict[str, float]) -> Masks:
    masks = {}
    for name, sparsity in sparsities.items():
        size = network.get_parameter(name).detach().abs()
        if count := round(sparsity * size.numel()):
            masks[name] = size > size.flatten().kthvalue(count).values
    return masks


@torch.no_grad()
def apply_masks(network: Network, masks: Masks) -> None:
    for name, keep in masks.items():
        network.get_parameter(name).mul_(keep)


@torch.no_grad()
def scan_layers(network: Network, names: list[str], accuracy: Callable[[], float]) -> Scan:
    accuracies: dict[str, list[float]] = {}
    for name in names:
        kernel = network.get_parameter(name)
        whole, accuracies[name] = kernel.clone(), []
        for sparsity in SCANNED_SPARSITIES:
            apply_masks(network, magnitude_masks(network, {name: sparsity}))
            accuracies[name].append(accuracy())
            kernel.copy_(whole)
    return Scan(baseline=accuracy(), accuracies=accuracies)

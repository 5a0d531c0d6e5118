"""Zeroing whole channels, and cutting them out. Torch-Pruning finds which layers share them."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

import torch
import torch_pruning
from torch import Tensor, nn

from mien_export.networks.network import Network
from mien_export.training.networks.sparsity import Masks

# Int8 kernels work on groups of channels, so a width in between is no faster than the next one up.
CHANNEL_GROUP = 16
_MAKERS = (nn.Conv2d, nn.Linear)


class _Channels:
    """One layer's outputs, with those of every layer that is added to them."""

    def __init__(self, graph: Any, group: Any) -> None:
        self.group, self.count = group, len(group[0].idxs)
        self.writers: list[tuple[nn.Module, Tensor]] = []
        self.readers: list[tuple[nn.Module, Tensor]] = []
        for link, indices in group:
            layer = link.target.module
            if isinstance(layer, (*_MAKERS, nn.BatchNorm2d, nn.BatchNorm1d)):
                writes = graph.is_out_channel_pruning_fn(link.handler)
                # After a flattening, a channel is a run of inputs.
                places = torch.tensor(indices).view(self.count, -1)
                (self.writers if writes else self.readers).append((layer, places))

    def summed_over_readers(self, values: Iterable[Tensor]) -> Tensor:
        """From a tensor like each reader's weight to one number for each channel."""
        by_input = (value.transpose(0, 1).flatten(1).sum(dim=1).cpu() for value in values)
        pairs = zip(by_input, self.readers, strict=True)
        return torch.stack([inputs[places].sum(dim=1) for inputs, (_, places) in pairs]).sum(dim=0)

    @property
    def weights(self) -> list[Tensor]:
        return [layer.get_parameter("weight") for layer, _ in self.readers]


def _prunable(network: Network) -> Iterator[_Channels]:
    """All but the embedding's channels, frozen ones, and those that are mixed without weights."""
    with torch.enable_grad():
        graph = torch_pruning.DependencyGraph().build_dependency(
            network.eval(), network.example(), verbose=False
        )
    for group in graph.get_all_groups([network.classifier], root_module_types=_MAKERS):
        layers = [link.target.module for link, _ in group]
        if not any(layer is network.classifier or _is_rigid(layer) for layer in layers):
            channels = _Channels(graph, group)
            if channels.readers:
                yield channels


def _is_rigid(layer: object) -> bool:
    if isinstance(layer, nn.Conv2d) and 1 < layer.groups < layer.out_channels:
        return True
    mixes = isinstance(layer, nn.LayerNorm | nn.GroupNorm | nn.MultiheadAttention)
    return mixes or (isinstance(layer, _MAKERS) and not layer.weight.requires_grad)


def channel_masks(network: Network, sparsity: float, losses: Iterable[Tensor]) -> Masks:
    """Drop the channels whose loss changes `losses`, one for each batch, least (by first order)."""
    groups = list(_prunable(network))
    effects = [torch.zeros(channels.count) for channels in groups]
    for loss in losses:
        network.zero_grad()
        torch.autograd.backward(loss)
        for effect, channels in zip(effects, groups, strict=True):
            changes = (w.detach() * w.grad for w in channels.weights if w.grad is not None)
            effect += channels.summed_over_readers(changes).square()
    network.zero_grad()
    names = {parameter: name for name, parameter in network.named_parameters()}
    masks: Masks = {}

    def mask_of(parameter: nn.Parameter) -> Tensor:
        return masks.setdefault(names[parameter], torch.ones_like(parameter, dtype=torch.bool))

    for effect, channels in zip(effects, groups, strict=True):
        step = CHANNEL_GROUP if channels.count >= 4 * CHANNEL_GROUP else CHANNEL_GROUP // 2
        kept = step * max(1, round(channels.count * (1 - sparsity) / step))
        dropped = effect.argsort(descending=True)[kept:]
        for layer, places in channels.writers:
            for parameter in layer.parameters(recurse=False):
                mask_of(parameter)[places[dropped].flatten()] = False
        for layer, places in channels.readers:
            mask_of(layer.get_parameter("weight"))[:, places[dropped].flatten()] = False
    return masks


class Cut:
    """`slim` is the same function as a network, without the channels that nothing reads."""

    def __init__(self, network: Network) -> None:
        self._whole, self.slim = network, copy.deepcopy(network)
        cuts = []
        for channels in _prunable(self.slim):
            read = channels.summed_over_readers(w.detach().abs() for w in channels.weights)
            if 0 < len(unread := torch.nonzero(read == 0).flatten().tolist()) < channels.count:
                cuts.append((channels.group, unread))
        # Cutting each value's place, and not the value, shows where it came from.
        for tensor in self.slim.state_dict(keep_vars=True).values():
            places = torch.arange(tensor.numel(), dtype=torch.float64, device=tensor.device)
            tensor.data = places.view(tensor.shape)
        for group, unread in cuts:
            group.prune(unread)
        self._places, whole = {}, network.state_dict()
        for name, tensor in self.slim.state_dict(keep_vars=True).items():
            self._places[name] = tensor.data.long()
            tensor.data = whole[name].take(self._places[name])
        self.slim.eval()

    def write_back(self) -> None:
        """What `slim` has learnt since, into the whole network."""
        whole = self._whole.state_dict()
        for name, tensor in self.slim.state_dict().items():
            values = whole[name].flatten().clone().put_(self._places[name], tensor)
            whole[name].copy_(values.view(whole[name].shape))


def cut_channels(network: Network) -> Network:
    return Cut(network).slim

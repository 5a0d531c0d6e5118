"""Zeroing whole channels, and cutting them out. Torch-Pruning finds which layers share them."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
import torch_pruning
from torch import Tensor, nn
from torch_pruning.ops import OPTYPE

from mien_export.networks.network import Network

# Int8 kernels work on groups of channels, so a width in between is no faster than the next one up.
CHANNEL_GROUP = 16
# Narrower layers are cut in half groups, or they could hardly be cut at all.
WIDE_LAYER_CHANNELS = 4 * CHANNEL_GROUP
_WEIGHTED_LAYERS = (nn.Conv2d, nn.Linear)
_NORMS = (nn.BatchNorm2d, nn.BatchNorm1d)
_TRIAL_SPARSITY = 0.5
# Of the embedding's length.
_MAX_CUTTING_ERROR = 1e-3
_FIXED_WIDTHS = "its channels cannot be cut, since some of its operators rely on their number"
# For a parameter's name, which of its values are kept.
Masks = dict[str, Tensor]


class _Use(NamedTuple):
    """`places` is (channels, places): after a flattening, a channel is a run of inputs."""

    layer: nn.Module
    places: Tensor


class _Channels:
    """One layer's outputs, with those of every layer that is added to them.

    `writers` are the layers that produce these channels, and `readers` take them as inputs.
    """

    def __init__(self, graph: Any, group: Any) -> None:
        self.group = group
        self.count = len(group[0].idxs)
        self.writers: list[_Use] = []
        self.readers: list[_Use] = []
        for dependency, indices in group:
            layer = dependency.target.module
            if not isinstance(layer, _WEIGHTED_LAYERS + _NORMS):
                continue
            use = _Use(layer, torch.tensor(indices).view(self.count, -1))
            if graph.is_out_channel_pruning_fn(dependency.handler):
                self.writers.append(use)
            else:
                self.readers.append(use)

    @property
    def reading_weights(self) -> list[Tensor]:
        return [reader.layer.get_parameter("weight") for reader in self.readers]

    def summed_over_readers(self, values: Iterable[Tensor]) -> Tensor:
        """From a tensor like each reader's weight to one number for each channel."""
        total = torch.zeros(self.count)
        for value, reader in zip(values, self.readers, strict=True):
            by_input = value.transpose(0, 1).flatten(1).sum(dim=1).cpu()
            total += by_input[reader.places].sum(dim=1)
        return total

    def unread(self) -> list[int]:
        sizes = self.summed_over_readers(weight.detach().abs() for weight in self.reading_weights)
        return torch.nonzero(sizes == 0).flatten().tolist()


def _is_rigid(layer: object) -> bool:
    """Whether its channels cannot be cut: they are grouped, mixed without weights, or frozen."""
    if isinstance(layer, nn.Conv2d) and 1 < layer.groups < layer.out_channels:
        return True
    if isinstance(layer, nn.LayerNorm | nn.GroupNorm | nn.MultiheadAttention):
        return True
    return isinstance(layer, _WEIGHTED_LAYERS) and not layer.weight.requires_grad


def _disable_channel_slices(graph: Any) -> set[object]:
    """Stop the graph from following channels through slices, and return those slices.

    A sum of shifted slices, as in a response normalization, ties each channel to the next. The
    search for a group would go round and round that chain.
    """
    slices = set()
    for node in graph.module2node.values():
        if node.type != OPTYPE.SLICE:
            continue
        inward = [link for source in node.inputs for link in source.dependencies]
        links = [link for link in inward if link.target is node]
        links += [link for link in node.dependencies if link.target in node.inputs]
        if any(link.index_mapping[0] for link in links):
            node.type = OPTYPE.ELEMENTWISE
            for link in links:
                link.index_mapping[0] = None
            slices.add(node.module)
    return slices


def _prunable(network: Network) -> Iterator[_Channels]:
    """All but the embedding's channels, those that are sliced, and those of rigid layers."""
    with torch.enable_grad():
        graph = torch_pruning.DependencyGraph().build_dependency(
            network.eval(), network.example(), verbose=False
        )
    spared = {network.classifier, *_disable_channel_slices(graph)}
    for group in graph.get_all_groups([network.classifier], root_module_types=_WEIGHTED_LAYERS):
        layers = [dependency.target.module for dependency, _ in group]
        if any(layer in spared or _is_rigid(layer) for layer in layers):
            continue
        channels = _Channels(graph, group)
        if channels.readers:
            yield channels


def _importances(
    network: Network, groups: list[_Channels], losses: Iterable[Tensor]
) -> list[Tensor]:
    """For each channel, the square of what its removal would change each loss by, summed."""
    importances = [torch.zeros(channels.count) for channels in groups]
    for loss in losses:
        network.zero_grad()
        torch.autograd.backward(loss)
        for index, channels in enumerate(groups):
            changes = [_change_if_zeroed(weight) for weight in channels.reading_weights]
            importances[index] += channels.summed_over_readers(changes).square()
    network.zero_grad()
    return importances


def _change_if_zeroed(weight: Tensor) -> Tensor:
    """In the last loss, to first order and up to its sign. An unused layer has no gradient."""
    if weight.grad is None:
        return torch.zeros_like(weight)
    return weight.detach() * weight.grad


def _channels_kept(count: int, sparsity: float) -> int:
    step = CHANNEL_GROUP if count >= WIDE_LAYER_CHANNELS else CHANNEL_GROUP // 2
    return step * max(1, round(count * (1 - sparsity) / step))


def channel_masks(network: Network, sparsity: float, losses: Iterable[Tensor]) -> Masks:
    """Drop the channels that matter least to `losses`, of which there is one for each batch."""
    groups = list(_prunable(network))
    names = {parameter: name for name, parameter in network.named_parameters()}
    masks: Masks = {}

    def mask_of(parameter: nn.Parameter) -> Tensor:
        return masks.setdefault(names[parameter], torch.ones_like(parameter, dtype=torch.bool))

    for channels, importance in zip(groups, _importances(network, groups, losses), strict=True):
        dropped = importance.argsort(descending=True)[_channels_kept(channels.count, sparsity) :]
        for layer, places in channels.writers:
            for parameter in layer.parameters(recurse=False):
                mask_of(parameter)[places[dropped].flatten()] = False
        for layer, places in channels.readers:
            mask_of(layer.get_parameter("weight"))[:, places[dropped].flatten()] = False
    return masks


class Cut:
    """`slim` is the same function as a network, without the channels that nothing reads."""

    def __init__(self, network: Network) -> None:
        self._whole = network
        self.slim = copy.deepcopy(network)
        cuts = [(channels, channels.unread()) for channels in _prunable(self.slim)]

        # Cutting each value's place, and not the value, shows where it came from.
        for tensor in self.slim.state_dict(keep_vars=True).values():
            places = torch.arange(tensor.numel(), dtype=torch.float64, device=tensor.device)
            tensor.data = places.view(tensor.shape)
        for channels, unread in cuts:
            if 0 < len(unread) < channels.count:
                channels.group.prune(unread)

        self._places = {}
        whole = network.state_dict()
        for name, tensor in self.slim.state_dict(keep_vars=True).items():
            self._places[name] = tensor.data.long()
            tensor.data = whole[name].take(self._places[name])
        self.slim.eval()

    def write_back(self) -> None:
        """Copy what `slim` has learnt since into the whole network."""
        whole = self._whole.state_dict()
        for name, tensor in self.slim.state_dict().items():
            values = whole[name].flatten().clone().put_(self._places[name], tensor)
            whole[name].copy_(values.view(whole[name].shape))


def cut_channels(network: Network) -> Network:
    return Cut(network).slim


def why_not_prunable(network: Network) -> str | None:
    """Tries it out, on a copy."""
    trial = copy.deepcopy(network).eval()
    batch = torch.randn(trial.example().shape, generator=torch.Generator().manual_seed(0))
    try:
        masks = channel_masks(trial, _TRIAL_SPARSITY, [trial(batch).sum()])
        with torch.no_grad():
            for name, keep in masks.items():
                trial.get_parameter(name).mul_(keep)
            zeroed = trial.embed(batch)
        slim = cut_channels(trial)
        error = (slim.embed(batch) - zeroed).norm()
    except Exception:  # the network's own code may raise anything at a width that it never had
        return _FIXED_WIDTHS
    if slim.size == trial.size:
        return "it has no channels that can be cut"
    return None if error <= _MAX_CUTTING_ERROR * zeroed.norm() else _FIXED_WIDTHS

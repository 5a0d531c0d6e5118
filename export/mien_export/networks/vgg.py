"""The VGG family: plain convolutions and ReLUs, which quantize well."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mien.analysis.imaging.crop import View


class _Layers:
    """Names layers as the published weight files do."""

    def __init__(self, channels: int, width: float) -> None:
        self.named: OrderedDict[str, nn.Module] = OrderedDict()
        self._channels, self._width = channels, width

    def add(self, layer: nn.Module) -> None:
        self.named[f"{type(layer).__name__.lower()}{len(self.named)}"] = layer

    def conv(
        self, name: str, outputs: int, kernel: int, padding: int = 0, stride: int = 1
    ) -> nn.Conv2d:
        """A fully connected layer is one as large as its input, so that all prune the same way."""
        outputs = max(1, round(outputs * self._width))
        conv = self.named[name] = nn.Conv2d(self._channels, outputs, kernel, stride, padding)
        self._channels = outputs
        return conv

    def rectified(self, name: str, outputs: int, kernel: int, padding: int = 0) -> None:
        self.conv(name, outputs, kernel, padding)
        self.add(nn.ReLU(inplace=True))

    def normalized(self, name: str, outputs: int, kernel: int, padding: int = 0) -> None:
        self.conv(name, outputs, kernel, padding).bias = None
        self.add(nn.BatchNorm2d(self._channels))
        self.add(nn.ReLU(inplace=True))


def compact_vgg(view: View, blocks: Sequence[Sequence[int]], embedding: int) -> nn.Sequential:
    """With batch norm. Each block of 3×3 convolutions halves the picture."""
    layers = _Layers(view.channels, 1)
    for block, widths in enumerate(blocks, start=1):
        for index, width in enumerate(widths, start=1):
            layers.normalized(f"conv{block}_{index}", width, 3, padding=1)
        layers.add(nn.MaxPool2d(2))
    layers.normalized("fc", embedding, view.size_px >> len(blocks))
    return nn.Sequential(layers.named)


def _blocks(layers: _Layers, blocks: Sequence[tuple[int, int]], dropout: float) -> None:
    for block, (width, count) in enumerate(blocks, start=1):
        for index in range(1, count + 1):
            layers.rectified(f"conv{block}_{index}", width, 3, padding=1)
        layers.add(nn.MaxPool2d(2))
        layers.add(nn.Dropout(dropout))


def vgg13(view: View, width: float) -> nn.Sequential:
    """Barsoum et al.'s, with the local-learning paper's initial weights."""
    layers = _Layers(view.channels, width)
    _blocks(layers, [(64, 2), (128, 2), (256, 3), (256, 3)], dropout=0.25)
    layers.rectified("fc5", 1024, view.size_px >> 4)
    layers.add(nn.Dropout(0.5))
    layers.rectified("fc6", 1024, 1)
    body = nn.Sequential(layers.named)
    for name, parameter in body.named_parameters():
        nn.init.normal_(parameter, std=0.01 if name.endswith("weight") else 0)
    return body


def vgg_face(width: float) -> nn.Sequential:
    """Parkhi et al.'s, for 224×224 RGB. Only its fully connected layers learn."""
    layers = _Layers(3, width)
    _blocks(layers, [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)], dropout=0)
    for layer in layers.named.values():
        layer.requires_grad_(False)
    layers.rectified("fc6", 4096, 7)
    layers.add(nn.Dropout(0.7))
    layers.rectified("fc7", 4096, 1)
    return nn.Sequential(layers.named)


def vgg_f(width: float) -> nn.Sequential:
    """Chatfield et al.'s, for 224×224 RGB. The weights file sets the response normalization."""
    layers = _Layers(3, width)
    for name, outputs, kernel, padding, stride in (
        ("conv1", 64, 11, 0, 4),
        ("conv2", 256, 5, 2, 1),
    ):
        layers.conv(name, outputs, kernel, padding, stride)
        layers.add(nn.ReLU())
        layers.named[name.replace("conv", "norm")] = ResponseNorm()
        layers.add(nn.MaxPool2d(3, stride=2, ceil_mode=True))
    layers.rectified("conv3", 256, 3, padding=1)
    for name in ("conv4", "conv5"):
        layers.rectified(name, 256, 3, padding=1)
        layers.add(nn.Dropout(0.35))
    layers.add(nn.MaxPool2d(3, stride=2))
    layers.rectified("fc6", 4096, 6)
    layers.add(nn.Dropout(0.5))
    layers.rectified("fc7", 4096, 1)
    return nn.Sequential(layers.named)


class ResponseNorm(nn.Module):
    """MatConvNet's: x / (kappa + alpha × the sum of squares of five channels) ^ beta."""

    CHANNELS = 5
    kappa_alpha_beta: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("kappa_alpha_beta", torch.tensor([2, 1e-4, 0.75]))

    def forward(self, maps: Tensor) -> Tensor:
        kappa, alpha, beta = self.kappa_alpha_beta
        reach, count = self.CHANNELS // 2, maps.shape[1]
        squares = nn.functional.pad(maps * maps, (0, 0, 0, 0, reach, reach))
        total = sum(
            (squares[:, i : i + count] for i in range(1, self.CHANNELS)), squares[:, :count]
        )
        return maps * torch.pow(kappa + alpha * total, -beta)

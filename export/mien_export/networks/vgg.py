"""The VGG family: plain convolutions and ReLUs, which quantize well.

A fully connected layer is written as a convolution as large as its input, so that all layers are
pruned in the same way.
"""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mien.analysis.imaging.crop import View

RGB_CHANNELS = 3
# The width of each block, and its number of convolutions.
_VGG13_BLOCKS = ((64, 2), (128, 2), (256, 3), (256, 3))
_VGG_FACE_BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))


class _Builder:
    """Stacks layers under the names that the published weight files use."""

    def __init__(self, input_channels: int, width: float = 1.0) -> None:
        self._layers: OrderedDict[str, nn.Module] = OrderedDict()
        self._channels = input_channels
        self._width = width

    def built(self) -> nn.Sequential:
        return nn.Sequential(self._layers)

    def add(self, layer: nn.Module, name: str | None = None) -> None:
        self._layers[name or f"{type(layer).__name__.lower()}{len(self._layers)}"] = layer

    def conv(
        self, name: str, outputs: int, kernel: int, *, padding: int = 0, stride: int = 1
    ) -> nn.Conv2d:
        outputs = max(1, round(outputs * self._width))
        conv = nn.Conv2d(self._channels, outputs, kernel, stride, padding)
        self.add(conv, name)
        self._channels = outputs
        return conv

    def conv_relu(self, name: str, outputs: int, kernel: int, *, padding: int = 0) -> None:
        self.conv(name, outputs, kernel, padding=padding)
        self.add(nn.ReLU(inplace=True))

    def conv_norm_relu(self, name: str, outputs: int, kernel: int, *, padding: int = 0) -> None:
        conv = self.conv(name, outputs, kernel, padding=padding)
        conv.bias = None  # the batch norm has one
        self.add(nn.BatchNorm2d(self._channels))
        self.add(nn.ReLU(inplace=True))

    def blocks(self, blocks: Sequence[tuple[int, int]], dropout: float) -> None:
        for block, (width, count) in enumerate(blocks, start=1):
            for index in range(1, count + 1):
                self.conv_relu(f"conv{block}_{index}", width, kernel=3, padding=1)
            self.add(nn.MaxPool2d(2))
            self.add(nn.Dropout(dropout))


def compact_vgg(view: View, blocks: Sequence[Sequence[int]], embedding: int) -> nn.Sequential:
    """With batch norm. Each block of 3×3 convolutions halves the picture."""
    layers = _Builder(view.channels)
    for block, widths in enumerate(blocks, start=1):
        for index, width in enumerate(widths, start=1):
            layers.conv_norm_relu(f"conv{block}_{index}", width, kernel=3, padding=1)
        layers.add(nn.MaxPool2d(2))
    layers.conv_norm_relu("fc", embedding, kernel=view.size_px // 2 ** len(blocks))
    return layers.built()


def vgg13(view: View, width: float) -> nn.Sequential:
    """Barsoum et al.'s, with the local-learning paper's initial weights."""
    layers = _Builder(view.channels, width)
    layers.blocks(_VGG13_BLOCKS, dropout=0.25)
    layers.conv_relu("fc5", 1024, kernel=view.size_px // 2 ** len(_VGG13_BLOCKS))
    layers.add(nn.Dropout(0.5))
    layers.conv_relu("fc6", 1024, kernel=1)
    body = layers.built()
    for name, parameter in body.named_parameters():
        nn.init.normal_(parameter, std=0.01 if name.endswith("weight") else 0)
    return body


def vgg_face(width: float) -> nn.Sequential:
    """Parkhi et al.'s, for 224×224 RGB. Only its fully connected layers learn."""
    layers = _Builder(RGB_CHANNELS, width)
    layers.blocks(_VGG_FACE_BLOCKS, dropout=0)
    layers.built().requires_grad_(False)
    layers.conv_relu("fc6", 4096, kernel=7)
    layers.add(nn.Dropout(0.7))
    layers.conv_relu("fc7", 4096, kernel=1)
    return layers.built()


def vgg_f(width: float) -> nn.Sequential:
    """Chatfield et al.'s, for 224×224 RGB. The weights file sets the response normalization."""
    layers = _Builder(RGB_CHANNELS, width)

    def normalize_and_pool(name: str) -> None:
        layers.add(nn.ReLU())
        layers.add(ResponseNorm(), name)
        layers.add(nn.MaxPool2d(3, stride=2, ceil_mode=True))

    layers.conv("conv1", 64, kernel=11, stride=4)
    normalize_and_pool("norm1")
    layers.conv("conv2", 256, kernel=5, padding=2)
    normalize_and_pool("norm2")
    layers.conv_relu("conv3", 256, kernel=3, padding=1)
    for name in ("conv4", "conv5"):
        layers.conv_relu(name, 256, kernel=3, padding=1)
        layers.add(nn.Dropout(0.35))
    layers.add(nn.MaxPool2d(3, stride=2))
    layers.conv_relu("fc6", 4096, kernel=6)
    layers.add(nn.Dropout(0.5))
    layers.conv_relu("fc7", 4096, kernel=1)
    return layers.built()


class ResponseNorm(nn.Module):
    """MatConvNet's: x / (kappa + alpha × the sum of squares of five channels) ^ beta."""

    CHANNELS = 5
    kappa_alpha_beta: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("kappa_alpha_beta", torch.tensor([2, 1e-4, 0.75]))

    def forward(self, maps: Tensor) -> Tensor:
        kappa, alpha, beta = self.kappa_alpha_beta
        reach = self.CHANNELS // 2
        channels = maps.shape[1]
        squares = nn.functional.pad(maps * maps, (0, 0, 0, 0, reach, reach))
        total = squares[:, :channels]
        for shift in range(1, self.CHANNELS):
            total = total + squares[:, shift : shift + channels]
        return maps * torch.pow(kappa + alpha * total, -beta)

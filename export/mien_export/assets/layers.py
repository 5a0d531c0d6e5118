"""The layer that the small face networks are made of."""

from torch import nn


def convolution(inputs: int, outputs: int, *, size: int = 3, stride: int = 2) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )

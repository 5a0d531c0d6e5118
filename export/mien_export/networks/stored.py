"""A network's weights as plain arrays, small enough to be committed."""

import numpy as np
import torch
from torch import Tensor

from mien.common.arrays import Arrays

# What follows a kernel's name says how it is stored.
_BFLOAT16 = ":bfloat16"
_INT8 = ":int8"
_SCALES = ":scales"
_INT8_LEVELS = 127


def _in_bfloat16(name: str, kernel: Tensor) -> Arrays:
    bits = kernel.bfloat16().contiguous().view(torch.int16).numpy()
    # Apart, the bytes that hold the exponents compress well.
    return {name + _BFLOAT16: np.stack([bits >> 8, bits & 0xFF]).astype(np.uint8)}


def _in_int8(name: str, kernel: Tensor) -> Arrays:
    """With a scale for each output channel."""
    largest = kernel.abs().amax(dim=tuple(range(1, kernel.ndim)), keepdim=True)
    scales = largest.clamp(min=torch.finfo(torch.float32).eps) / _INT8_LEVELS
    levels = (kernel / scales).round().to(torch.int8)
    return {name + _INT8: levels.numpy(), name + _SCALES: scales.numpy()}


def to_arrays(state: dict[str, Tensor], *, coarse: bool = False) -> Arrays:
    """Kernels keep bfloat16's precision, or if `coarse` int8's, as in a bundle."""
    store_kernel = _in_int8 if coarse else _in_bfloat16
    arrays: Arrays = {}
    for name, tensor in state.items():
        if tensor.is_floating_point() and tensor.ndim > 1:
            arrays |= store_kernel(name, tensor.cpu())
        else:
            arrays[name] = tensor.cpu().numpy()
    return arrays


def coarsened(arrays: Arrays) -> Arrays:
    is_coarse = not any(key.endswith(_BFLOAT16) for key in arrays)
    return arrays if is_coarse else to_arrays(to_state(arrays), coarse=True)


def to_state(arrays: Arrays) -> dict[str, Tensor]:
    values = {}
    for key, array in arrays.items():
        if key.endswith(_BFLOAT16):
            high, low = array.astype(np.uint32)
            values[key.removesuffix(_BFLOAT16)] = (high << 24 | low << 16).view(np.float32)
        elif key.endswith(_INT8):
            name = key.removesuffix(_INT8)
            values[name] = array * arrays[name + _SCALES]
        elif not key.endswith(_SCALES):
            values[key] = array
    return {name: torch.from_numpy(array) for name, array in values.items()}

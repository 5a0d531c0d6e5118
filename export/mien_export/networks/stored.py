"""A network's weights as plain arrays. Kernels keep bfloat16's precision, finer than int8's."""

import numpy as np
import torch
from torch import Tensor

from mien.common.arrays import Arrays

_HALVED = ":bfloat16"


def to_arrays(state: dict[str, Tensor]) -> Arrays:
    arrays: Arrays = {}
    for name, tensor in state.items():
        if tensor.is_floating_point() and tensor.ndim > 1:
            bits = tensor.cpu().bfloat16().contiguous().view(torch.int16).numpy()
            # Apart, the bytes that hold the exponents compress well.
            arrays[name + _HALVED] = np.stack([bits >> 8, bits & 0xFF]).astype(np.uint8)
        else:
            arrays[name] = tensor.cpu().numpy()
    return arrays


def to_state(arrays: Arrays) -> dict[str, Tensor]:
    state = {}
    for name, array in arrays.items():
        if name.endswith(_HALVED):
            high, low = array.astype(np.uint32)
            array = (high << 24 | low << 16).view(np.float32)
        state[name.removesuffix(_HALVED)] = torch.from_numpy(array)
    return state

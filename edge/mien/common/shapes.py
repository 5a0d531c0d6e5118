"""Checking that the arrays of one record fit together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def check_shapes(**arrays: tuple[NDArray[Any], str, str]) -> dict[str, int]:
    """Each argument is (array, dtype kind, named axes). Returns the size of each named axis."""
    sizes: dict[str, int] = {}
    for name, (array, kind, axes) in arrays.items():
        axis_names = axes.split()
        # The first array to have an axis sets its size.
        found = zip(axis_names, array.shape, strict=False)
        wanted = tuple(sizes.setdefault(axis, size) for axis, size in found)
        has_the_shape = array.ndim == len(axis_names) and array.shape == wanted
        if not has_the_shape or array.dtype.kind != kind:
            raise ValueError(f"{name}: want ({axes}) {wanted}, got {array.dtype} {array.shape}")
        if kind == "f" and not np.isfinite(array).all():
            raise ValueError(f"{name}: holds values that are not finite")
    return sizes

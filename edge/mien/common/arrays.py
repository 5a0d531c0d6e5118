"""The array types that cross module borders, and the one piece of vector math that many share."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]

# Added to a squared length, so that a vector of zeros stays one.
_TINY = 1e-18


def unit_length(vectors: Floats) -> Floats:
    """Each vector along the last axis, scaled to a length of 1."""
    if vectors.ndim == 1:  # the device's case, in a fifth of the time
        return vectors / math.sqrt(float(vectors @ vectors) + _TINY)
    squares = np.einsum("...i,...i", vectors, vectors)[..., None]
    scaled: Floats = vectors / np.sqrt(squares + np.float32(_TINY))
    return scaled


def sigmoid(logit: float) -> float:
    """From 0 to 1. Through tanh, which cannot overflow."""
    return (1 + math.tanh(logit / 2)) / 2


def logit_of(score: float, limit: float) -> float:
    """The inverse of `sigmoid`, kept within ±`limit`."""
    score = min(max(score, sigmoid(-limit)), sigmoid(limit))
    return math.log(score / (1 - score))

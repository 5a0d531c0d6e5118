"""Several RBF SVMs with one kernel, averaged into one with a bounded number of support vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mien.common.arrays import Floats

# The device's time and the bundle's size grow with these.
MOST_SUPPORT_VECTORS = 1500
# Keeps the weights small enough for float32.
RIDGE = 1e-3


class KernelSum(NamedTuple):
    """A point's decision value is exp(-distances² to the `vectors`) @ `weights` + `bias`."""

    vectors: Floats
    weights: Floats
    bias: float


def averaged(svms: Sequence[SVC], seed: int) -> KernelSum:
    """The reduced-set method: their mean, projected onto a sample of their support vectors."""
    vectors = np.concatenate([svm.support_vectors_ for svm in svms])
    weights = np.concatenate([svm.dual_coef_[0] for svm in svms]) / len(svms)
    bias = float(np.mean([svm.intercept_[0] for svm in svms]))

    sample = np.random.default_rng(seed).permutation(vectors)[:MOST_SUPPORT_VECTORS]
    kept = sample.astype(np.float16).astype(np.float64)  # halves their compressed size
    kernel = rbf_kernel(kept, gamma=1) + RIDGE * np.eye(len(kept))
    mean_at_kept = rbf_kernel(kept, vectors, gamma=1) @ weights
    return KernelSum(kept, solve(kernel, mean_at_kept, assume_a="pos"), bias)

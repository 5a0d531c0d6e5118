"""Muon, which reaches a given accuracy in far fewer epochs than AdamW: it matters on a CPU.

torch's own takes matrices only and computes in bfloat16, which processors without it crawl through.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

# The published Newton-Schulz coefficients (Jordan et al., 2024).
_LINEAR = 3.4445
_CUBIC = -4.7750
_QUINTIC = 2.0315
_ITERATIONS = 4


def orthogonalize(matrix: Tensor) -> Tensor:
    """Push every singular value of a wide matrix towards 1."""
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = _LINEAR * matrix + (_CUBIC * gram + _QUINTIC * gram @ gram) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    """For kernels that a batch norm follows. Their norm is held fixed, in place of weight decay."""

    def __init__(self, kernels: Iterable[Tensor], lr: float, momentum: float = 0.9) -> None:
        super().__init__(kernels, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for kernel in group["params"]:
                velocity = self.state[kernel].setdefault("velocity", torch.zeros_like(kernel))
                velocity.mul_(group["momentum"]).add_(kernel.grad)
                nesterov = kernel.grad.add(velocity, alpha=group["momentum"])
                update = orthogonalize(nesterov.flatten(1)).view(kernel.shape)
                kernel.mul_(len(kernel) ** 0.5 / torch.linalg.vector_norm(kernel))
                kernel.add_(update, alpha=-group["lr"])

"""Shares, with the counts and intervals that say how far to trust them."""

import numpy as np
from pydantic import JsonValue
from scipy.stats import binomtest

from mien.common.arrays import Bools, Ints

Figures = dict[str, JsonValue]


def share(hits: Bools | list[bool]) -> str:
    """With Wilson's 95% interval."""
    count = int(np.sum(hits))
    total = len(hits)
    if not total:
        return "none to measure"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({count} of {total}; {low:.1%} to {high:.1%})"


def balanced(predicted: Ints | Bools, true: Ints | Bools) -> str:
    """The mean of each class's share of right answers."""
    recalls = [np.mean(predicted[true == label] == label) for label in np.unique(true)]
    return f"{np.mean(recalls):.1%}"

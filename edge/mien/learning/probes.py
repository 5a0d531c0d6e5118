"""Telling networks apart, by the features that they give for a few fixed patterns."""

from collections.abc import Iterator

import numpy as np

from mien.analysis.expression.features import Features
from mien.common.arrays import Floats, Pixels

PATTERNS = 4
# The same networks, exported or run on another machine, agree far better than this.
SAME_NETWORKS_COSINE = 0.95


def probes_of(features: Features) -> Floats:
    """(PATTERNS, dimensions)."""
    extract = features.start()
    return np.array([extract(pattern) for pattern in _patterns(features.crop_format.shape)])


def likeness(probes: Floats, other_probes: Floats) -> float:
    """Their mean cosine, or 0 where even the number of features differs."""
    if probes.shape != other_probes.shape:
        return 0.0
    return float((probes * other_probes).sum(axis=1).mean())


def _patterns(shape: tuple[int, ...]) -> Iterator[Pixels]:
    """Stored lessons depend on these, so they can never change."""
    y, x = np.mgrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    for number in range(1, PATTERNS + 1):
        waves = np.cos(2 * number * x) * np.sin((7 - number) * y + number)
        grey = (128 + 100 * waves).astype(np.uint8)
        yield np.dstack([grey] * 3) if len(shape) == 3 else grey

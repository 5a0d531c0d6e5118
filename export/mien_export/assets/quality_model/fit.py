"""From aligned faces to the quality network's file."""

from collections.abc import Sequence

import numpy as np
import torch

from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Floats, Pixels
from mien_export.assets.quality_model.network import train_network
from mien_export.assets.quality_model.samples import Hidden, SampleMaker
from mien_export.packing.quantize import module_as_tflite

SAMPLES = 200_000
EPOCHS = 3


def _make_samples(
    patches: Pixels, hidden: Sequence[Hidden], weights: Floats, count: int
) -> tuple[Floats, Floats]:
    """The network's inputs, and its right outputs."""
    rng = np.random.default_rng(0)
    make_sample = SampleMaker(rng)
    inputs = np.empty((count, FER_PX, FER_PX), np.float16)
    targets = np.empty((count, 4), np.float32)
    for row, face in enumerate(rng.choice(len(weights), count, p=weights / weights.sum())):
        inputs[row], targets[row] = make_sample(patches[face], hidden[face])
    return inputs, targets


def fit_quality(
    patches: Pixels, hidden: Sequence[Hidden], weights: Floats, samples: int = SAMPLES
) -> bytes:
    """In float: it is so small, and runs so seldom, that int8 would save nothing worth having.

    Each patch is drawn as often as its weight says.
    """
    network = train_network(*_make_samples(patches, hidden, weights, samples), EPOCHS)
    return module_as_tflite("quality", network, torch.zeros(1, FER_PX, FER_PX))

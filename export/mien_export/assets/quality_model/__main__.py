"""Trains mien's face/quality.tflite, in about four minutes on one core.

Run it as `python -m mien_export.assets.quality_model DATA_FOLDER`.
"""

import math
import sys
from pathlib import Path

import litert_torch
import numpy as np
import torch

from mien.analysis.face.quality import MODEL_PATH
from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Floats
from mien.common.strict_toml import Section, read_toml
from mien_export.assets.quality_model.network import QualityNetwork, train_network
from mien_export.assets.quality_model.patches import Patches, read_patches
from mien_export.assets.quality_model.samples import Hidden, SampleMaker

LABELS_PATH = Path(__file__).with_name("covered.toml")
SAMPLES = 200_000
EPOCHS = 3
# How many times as often as a bare face from FER these are drawn. Real covers are few and teach
# most; FairFace has the skin tones and the everyday light that FER lacks.
REAL_COVER_WEIGHT = 4
FAIRFACE_WEIGHT = 3


class _PartLabels(Section):
    """The photos' numbers, by data set."""

    hidden: dict[str, list[int]]
    unclear: dict[str, list[int]]

    def by_name(self) -> dict[str, float]:
        return {
            f"{data_set}/{number}": label
            for label, photos in ((1.0, self.hidden), (math.nan, self.unclear))
            for data_set, numbers in photos.items()
            for number in numbers
        }


class _Labels(Section):
    eyes: _PartLabels
    mouth: _PartLabels


def _hidden_in(patches: Patches) -> list[Hidden]:
    labels = read_toml(LABELS_PATH, _Labels)
    eyes = labels.eyes.by_name()
    mouths = labels.mouth.by_name()
    return [Hidden(eyes.get(name, 0.0), mouths.get(name, 0.0)) for name in patches.names]


def _weight(name: str, hidden: Hidden) -> int:
    if 1 in hidden:
        return REAL_COVER_WEIGHT
    return FAIRFACE_WEIGHT if name.startswith("fairface/") else 1


def make_samples(patches: Patches, count: int) -> tuple[Floats, Floats]:
    """The network's inputs, and its right outputs."""
    rng = np.random.default_rng(0)
    hidden = _hidden_in(patches)
    weights = np.array([_weight(*face) for face in zip(patches.names, hidden, strict=True)])
    make_sample = SampleMaker(rng)
    inputs = np.empty((count, FER_PX, FER_PX), np.float16)
    targets = np.empty((count, 4), np.float32)
    for row, face in enumerate(rng.choice(len(weights), count, p=weights / weights.sum())):
        inputs[row], targets[row] = make_sample(patches.grey[face], hidden[face])
    return inputs, targets


def write_model(network: QualityNetwork) -> None:
    """In float: it is so small, and runs so seldom, that int8 would save nothing worth having."""
    example = torch.zeros(1, FER_PX, FER_PX)
    litert_torch.convert(network, (example,)).export(str(MODEL_PATH))


if __name__ == "__main__":
    samples = make_samples(read_patches(Path(sys.argv[1]), Path(".cache")), SAMPLES)
    write_model(train_network(*samples, EPOCHS))

"""Trains mien's face/quality.tflite, in about four minutes on one core.

Run it as `python -m mien_export.assets.quality_model DATA_FOLDER`.
"""

import math
import sys
from pathlib import Path

import numpy as np

from mien.analysis.face.learnt import QUALITY_PATH
from mien.common.strict_toml import Section, read_toml
from mien_export.assets.quality_model.fit import fit_quality
from mien_export.assets.quality_model.patches import Patches, read_patches
from mien_export.assets.quality_model.samples import Hidden

LABELS_PATH = Path(__file__).with_name("covered.toml")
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


def _built_in_model(patches: Patches) -> bytes:
    hidden = _hidden_in(patches)
    weights = np.array([_weight(*face) for face in zip(patches.names, hidden, strict=True)])
    return fit_quality(patches.grey, hidden, weights)


if __name__ == "__main__":
    QUALITY_PATH.write_bytes(_built_in_model(read_patches(Path(sys.argv[1]), Path(".cache"))))

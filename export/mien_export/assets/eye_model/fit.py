"""From pictures of faces to the eye network's TFLite file."""

import math
from collections.abc import Iterable

import torch

from mien.analysis.face.eyes import INPUT_PX
from mien.analysis.face.mesh import Mesh
from mien.common.arrays import Pixels
from mien_export.assets.eye_model.network import train_network
from mien_export.assets.eye_model.teacher import label_eyes
from mien_export.packing.quantize import module_as_tflite

STEPS = 30_000
# An eye that is open less than this, in its widths, is rare, and blinks depend on it.
NEARLY_SHUT = 0.15
NEARLY_SHUT_WEIGHT = 3.0


def make_eye_model(faces: Iterable[tuple[Pixels, Mesh]], *, steps_share: float = 1.0) -> bytes:
    """Each face is a BGR picture and its mesh. The model takes both eyes at once, in float."""
    eyes = label_eyes(faces)
    openings = torch.from_numpy(eyes.answers[:, 0])
    weights = torch.where(openings < NEARLY_SHUT, NEARLY_SHUT_WEIGHT, 1.0)
    network = train_network(eyes, weights, math.ceil(steps_share * STEPS))
    both_eyes = torch.zeros(2, INPUT_PX, INPUT_PX)
    return module_as_tflite("eyes", network, both_eyes)

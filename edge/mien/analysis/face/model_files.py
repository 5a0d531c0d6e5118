"""Loads Google's face models, which the build hook packs beside this file."""

import hashlib
from pathlib import Path

from mien.analysis.imaging.inference import Model
from mien.common.errors import MienError

FOLDER = Path(__file__).with_name("models")
DETECTOR = "face_detection_full_range_sparse.tflite"
MESH = "face_landmark.tflite"
IRIS = "iris_landmark.tflite"
PALM = "palm_detection_full.tflite"
# A bundle records this: its bank and cascade hold only for the points that these models give.
FACE_MODELS_VERSION = "mediapipe-0.10.21"
_SHA256 = {
    DETECTOR: "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    MESH: "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    IRIS: "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
    PALM: "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54",
}


def load_face_model(name: str) -> Model:
    path = FOLDER / name
    if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != _SHA256[name]:
        raise MienError(f"{path}: this face model is missing or damaged; install mien again")
    return Model(path)

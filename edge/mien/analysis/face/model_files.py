"""The face models: Google's, which the build hook packs beside this file, and mien's own."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mien.analysis.face.learnt import LearntFiles, built_in_files
from mien.analysis.imaging.inference import Model, Models
from mien.common.errors import MienError

# A bundle records this: its bank and cascade hold only for the points that these models give.
FACE_MODELS_VERSION = "mediapipe-0.10.21"
_FETCHED = Path(__file__).with_name("models")


class ModelFile(NamedTuple):
    path: Path
    sha256: str

    def checked_path(self) -> Path:
        content = self.path.read_bytes() if self.path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise MienError(
                f"{self.path}: this face model is missing or damaged; install mien again"
            )
        return self.path


MESH = ModelFile(
    _FETCHED / "face_landmark.tflite",
    "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
)
DETECTOR = ModelFile(
    _FETCHED / "face_detection_full_range_sparse.tflite",
    "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
)
PALM = ModelFile(
    Path(__file__).with_name("palm.tflite"),
    "f249cf62fa8d16fafb09dfb0dfa6fe8ce93806cc286745901fbfe467c00adac0",
)
# Only `mien_export.assets` reads these two, to make smaller models of them.
GOOGLES_PALM = ModelFile(
    _FETCHED / "palm_detection_full.tflite",
    "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54",
)
GOOGLES_IRIS = ModelFile(
    _FETCHED / "iris_landmark.tflite",
    "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
)


class FaceModels:
    """Each is loaded into `models` when it is first asked for.

    The `files` of a bundle take the place of the built-in ones.
    """

    def __init__(self, models: Models | None = None, files: LearntFiles | None = None) -> None:
        self._models = models or Models()
        self._files = files

    @cached_property
    def files(self) -> LearntFiles:
        return self._files or built_in_files()

    @cached_property
    def detector(self) -> Model:
        return self._models.load("detector", DETECTOR.checked_path())

    @cached_property
    def mesh(self) -> Model:
        return self._models.load("mesh", MESH.checked_path())

    @cached_property
    def eyes(self) -> Model:
        return self._models.load("eyes", self.files.eyes)

    @cached_property
    def palm(self) -> Model:
        return self._models.load("palm", PALM.checked_path())

    @cached_property
    def quality(self) -> Model:
        return self._models.load("quality", self.files.quality)


BUILT_IN_MODELS = FaceModels()

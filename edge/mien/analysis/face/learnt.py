"""The small face models that mien learns from data: the built-in ones, or a bundle's own."""

from dataclasses import dataclass
from pathlib import Path

from mien.common.errors import MienError

REFERENCE_PATH = Path(__file__).with_name("reference.json")
QUALITY_PATH = Path(__file__).with_name("quality.tflite")
EYES_PATH = Path(__file__).with_name("eyes.tflite")
APPEARANCE_PATH = Path(__file__).with_name("appearance.npz")


@dataclass(frozen=True, eq=False)
class LearntFiles:
    """The content of each file. `mien_export.assets` makes them."""

    reference: bytes
    quality: bytes
    appearance: bytes
    eyes: bytes


def built_in_files() -> LearntFiles:
    try:
        return LearntFiles(
            reference=REFERENCE_PATH.read_bytes(),
            quality=QUALITY_PATH.read_bytes(),
            appearance=APPEARANCE_PATH.read_bytes(),
            eyes=EYES_PATH.read_bytes(),
        )
    except FileNotFoundError as error:
        raise MienError(
            "this bundle needs mien's built-in face models, and a standalone installation has"
            " none; use a bundle whose recipe has [face_models], or install the whole mien"
        ) from error

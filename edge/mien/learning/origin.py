"""Which models made the numbers that are stored. One model's mean nothing to another."""

import hashlib

from pydantic import BaseModel, ConfigDict

from mien.analysis.bundle import Bundle
from mien.analysis.face.learnt import built_in_files
from mien.analysis.face.model_files import FACE_MODELS_VERSION
from mien.analysis.records.observation import FEATURES_VERSION
from mien.learning.migration import fingerprint


class Origin(BaseModel):
    """A fingerprint for each kind of number."""

    model_config = ConfigDict(frozen=True)

    states: str
    features: str
    appearance: str

    @classmethod
    def of(cls, bundle: Bundle) -> "Origin":
        files = bundle.face_files or built_in_files()
        versions = f"{FACE_MODELS_VERSION} {FEATURES_VERSION}".encode()
        return cls(
            states=_digest(versions + files.reference + files.eyes),
            features=fingerprint(bundle.features.projection),
            appearance=_digest(files.appearance),
        )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]

"""Labelled face crops, whatever they were read from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien.analysis.imaging.crop import CropFormat
from mien.common.arrays import Bools, Floats, Ints, Pixels
from mien_export.common.cache import array_hash, key_of


@dataclass(frozen=True, eq=False)
class Faces:
    """`shares` is (faces, labels), of the votes on each face. `agreed` faces have a majority."""

    crops: Pixels
    shares: Floats
    agreed: Bools

    @classmethod
    def labelled(cls, crops: Pixels, labels: Ints, classes: int) -> "Faces":
        """With one label each, on which all agree."""
        shares = np.eye(classes, dtype=np.float32)[labels]
        return cls(crops, shares, agreed=np.ones(len(labels), bool))

    def __len__(self) -> int:
        return len(self.crops)

    @property
    def labels(self) -> Ints:
        return np.asarray(self.shares.argmax(axis=1))

    def select(self, rows: Bools | Ints) -> "Faces":
        return Faces(self.crops[rows], self.shares[rows], self.agreed[rows])

    def with_majority(self) -> "Faces":
        return self if self.agreed.all() else self.select(self.agreed)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Only `train` has faces without a majority. `test` may be empty."""

    labels: tuple[str, ...]
    train: Faces
    validation: Faces
    test: Faces

    @property
    def held_out(self) -> dict[str, Faces]:
        splits = {"validation": self.validation}
        if len(self.test):
            splits["test"] = self.test
        return splits

    @property
    def last_held_out(self) -> tuple[str, Faces]:
        """The split that figures are reported on, and its name: test, or else validation."""
        return list(self.held_out.items())[-1]

    @property
    def crop_format(self) -> CropFormat:
        return CropFormat(size_px=self.train.crops.shape[1], colour=self.train.crops.ndim == 4)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that training sees."""
        splits = (self.train, self.validation)
        hashes = [array_hash(faces.crops, faces.shares, faces.agreed) for faces in splits]
        return key_of(self.labels, hashes)

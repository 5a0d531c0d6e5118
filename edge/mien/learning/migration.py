"""Carrying lessons without pictures from a past release's networks over to today's.

Each migration is a linear map, fitted on the same faces in both networks' features by
`mien_export.assets.lesson_migrations`. It is applied in memory: a lesson's file never changes, and
so goes on fitting the bundle that made it.
"""

import hashlib
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter

from mien.analysis.expression.features import Projection
from mien.common.arrays import Floats, unit_length

MIGRATIONS_PATH = Path(__file__).with_name("migrations.json")


class Migration(BaseModel):
    """From the networks with `old_probes`, to those whose projection has `new_fingerprint`.

    A map only comes near a face's new features. So its results are `length` long, a little over 1,
    which lets them reach further as examples.
    """

    recipe: str
    old_probes: list[list[float]]
    new_fingerprint: str
    weights: list[list[float]]
    biases: list[float]
    length: float

    def apply(self, old_features: Floats) -> Floats:
        mapped = old_features @ np.array(self.weights) + self.biases
        return (self.length * unit_length(mapped)).astype(np.float32)


MIGRATIONS_JSON = TypeAdapter(list[Migration])


def fingerprint(projection: Projection) -> str:
    """Every training fits a new projection, and every export copies it bit for bit."""
    return hashlib.sha256(projection.axes.tobytes()).hexdigest()[:16]


def migrations_to(projection: Projection) -> list[Migration]:
    wanted = fingerprint(projection)
    migrations = MIGRATIONS_JSON.validate_json(MIGRATIONS_PATH.read_bytes())
    return [migration for migration in migrations if migration.new_fingerprint == wanted]

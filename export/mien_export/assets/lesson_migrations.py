"""Fits mien's learning/migrations.json, which carries released lessons over to today's networks.

Run it as `python -m mien_export.assets.lesson_migrations DATA_FOLDER` after every training whose
weights are committed. It needs a clone with the release in its history.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from mien.analysis.expression.examples import comparable
from mien.analysis.expression.features import Features
from mien.common.arrays import Floats, Pixels
from mien.learning.migration import MIGRATIONS_JSON, MIGRATIONS_PATH, Migration, fingerprint
from mien.learning.probes import probes_of
from mien_export.assets.quality_model.patches import read_patches
from mien_export.packing.embeddings import features_of
from mien_export.packing.parts import int8_networks
from mien_export.packing.released import RELEASED_RECIPES, released_bundle
from mien_export.packing.trained import SHIPPED, read_trained
from mien_export.recipes.recipe import read_recipe

# With FairFace's, these are the faces that a map is fitted on. No actor is among them.
FER_FACES = 4000
PENALTY = 0.1
# A carried-over face reaches further, to make up for this share of what its map loses in cosine.
# More would keep more of a lesson's gain, but draw other people's faces in.
LOSS_MADE_UP = 1 / 3
DIGITS = 4


def todays_features(name: str) -> Features:
    _, recipe = read_recipe(name)
    trained = read_trained(recipe, name, SHIPPED)
    return Features(
        crop_format=trained.record.crop_format,
        parts=tuple(int8_networks(recipe, trained)),
        with_mirror=recipe.features.flips == "average",
        projection=trained.projection,
    )


def fit_migration(name: str, old: Features, new: Features, crops: Pixels, cache: Path) -> Migration:
    before = features_of(old, crops, cache)
    after = features_of(new, crops, cache)
    ridge = Ridge(PENALTY).fit(before, after)
    cosines = (comparable(ridge.predict(before)) * comparable(after)).sum(axis=1)
    return Migration(
        recipe=name,
        old_probes=_rounded(probes_of(old)).tolist(),
        new_fingerprint=fingerprint(new.projection),
        weights=_rounded(ridge.coef_.T).tolist(),
        biases=_rounded(ridge.intercept_).tolist(),
        length=round(float(cosines.mean()) ** -LOSS_MADE_UP, DIGITS),
    )


def _rounded(values: Floats) -> Floats:
    return values.astype(np.float64).round(DIGITS)


def write_migrations(data: Path, cache: Path) -> None:
    patches = read_patches(data, cache)
    crops = np.concatenate([patches.crops_from("fer")[:FER_FACES], patches.crops_from("fairface")])
    migrations = []
    for name in RELEASED_RECIPES:
        old = released_bundle(name, cache).features
        migrations.append(fit_migration(name, old, todays_features(name), crops, cache))
    MIGRATIONS_PATH.write_bytes(MIGRATIONS_JSON.dump_json(migrations) + b"\n")


if __name__ == "__main__":
    write_migrations(Path(sys.argv[1]), Path(".cache"))

"""The actors' clips as lessons of the first release, carried over to a bundle's networks."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle
from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien.learning.migration import migrations_to
from mien_export.datasets.ravdess import Clip
from mien_export.packing.released import released_bundle
from mien_export.training.footage.acted import observe_clips
from mien_export.training.footage.recorder import Recorder

log = logging.getLogger(__name__)


def migrated_features(
    bundle: Bundle, clips: Sequence[Clip], recorder: Recorder, cache: Path
) -> dict[Clip, Floats] | None:
    """None if no migration leads to this bundle, or the release's own is not to be had."""
    migrations = migrations_to(bundle.features.projection)
    if not migrations:
        return None
    migration = migrations[0]
    try:
        old_features = released_bundle(migration.recipe, cache).features
    except MienError as error:
        log.warning("carried-over lessons are not measured: %s", error)
        return None
    by_clip = {}
    for seen in observe_clips(clips, old_features, recorder):
        stored = np.array([observation.features for _, observation in seen.observations])
        by_clip[seen.clip] = migration.apply(stored)
    return by_clip

"""All the footage that a recipe trains on: found and checked, recorded, and then observed."""

import logging
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from mien.analysis.expression.classifier import Classifier
from mien.analysis.expression.features import Features
from mien.common.errors import MienError
from mien_export.datasets.fairface import FOLDER, Photo, read_fairface
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, Clip, read_ravdess
from mien_export.recipes.recipe import Recipe
from mien_export.training.footage.acted import observe_clips, record_takes
from mien_export.training.footage.everyday import observe_photos, record_photos
from mien_export.training.footage.everyday_acting import everyday_performances
from mien_export.training.footage.performances import (
    UNTROUBLED,
    Performance,
    acted_performances,
)
from mien_export.training.footage.recorder import Recorder

log = logging.getLogger(__name__)
MIN_ACTORS = 3


@dataclass(frozen=True, eq=False)
class Footage:
    """Neither the held-out actors nor FairFace's even numbers are in it."""

    clips: list[Clip]
    photos: list[Photo]
    rooms: int
    seed: int

    @classmethod
    def find(cls, recipe: Recipe, data: Path | None) -> "Footage":
        clips = read_ravdess(recipe.ravdess.folder(data))
        clips = [clip for clip in clips if clip.actor not in HELD_OUT_ACTORS]
        _check_clips(clips)
        photos = [photo for photo in read_fairface(data) if photo.is_for_training]
        if not photos:
            log.warning("DATA has no %s/, so alerts will be learnt from actors alone", FOLDER)
        return cls(clips, photos, recipe.cascade.rooms, recipe.seed)

    @property
    def actors(self) -> list[int]:
        return sorted({clip.actor for clip in self.clips})

    def record(self, recorder: Recorder) -> None:
        """Fills the cache, and so finds any file that cannot be read."""
        log.info("recording the faces in %d clips and %d photos", len(self.clips), len(self.photos))
        deque(record_takes(self.clips, self.rooms, recorder), maxlen=0)
        record_photos(self.photos, recorder)

    def performances(
        self, features: Features, classifier: Classifier, recorder: Recorder
    ) -> list[Performance]:
        clips = observe_clips(self.clips, features, recorder, self.rooms)
        _check_clips([seen.clip for seen in clips], what="clip with a readable face")
        faces = observe_photos(self.photos, features, recorder)
        return acted_performances(clips) + everyday_performances(
            clips, faces, classifier, self.seed
        )


def _check_clips(clips: list[Clip], what: str = "clip") -> None:
    actors = sorted({clip.actor for clip in clips})
    if len(actors) < MIN_ACTORS:
        raise MienError(f"RAVDESS: {len(actors)} actors to train on; want at least {MIN_ACTORS}")
    for actor in actors:
        emotions = {clip.emotion for clip in clips if clip.actor == actor}
        for emotion in (*UNTROUBLED, "fearful"):
            if emotion not in emotions:
                raise MienError(f"RAVDESS: actor {actor} has no {emotion} {what}; add one")

"""What a user has taught, as one bundle sees it."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.expression.examples import Examples
from mien.analysis.expression.features import FeatureExtractor
from mien.analysis.expression.labels import index_among
from mien.analysis.face.align import whole_crop
from mien.common.arrays import Floats, Pixels
from mien.common.clock import utc_now
from mien.common.errors import MienError
from mien.common.limits import MAX_EXAMPLES
from mien.common.text import storable
from mien.learning.folder import Lesson, LessonFolder
from mien.learning.migration import Migration, migrations_to
from mien.learning.probes import SAME_NETWORKS_COSINE, likeness, probes_of
from mien.learning.resting import RestingFolder
from mien.learning.stored import rounded

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Faces:
    """Faces to teach: `features` is (faces, dimensions). With `crops`, their pictures are kept."""

    source: str
    features: Floats
    crops: Sequence[Pixels] = ()


class _EarlierLesson(NamedTuple):
    """`stays` says of each of its faces whether it is left where it is."""

    id: str
    lesson: Lesson
    stays: list[bool]


def default_folder() -> Path:
    from_systemd = os.environ.get("STATE_DIRECTORY")
    if from_systemd:
        return Path(from_systemd, "examples")
    data_home = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    return Path(data_home, "mien/examples")


class Lessons(LessonFolder):
    """The methods that give features may run networks, and are for one thread."""

    def __init__(self, folder: Path, bundle: Bundle) -> None:
        super().__init__(folder)
        self.labels = bundle.classifier.labels
        self.resting = RestingFolder(folder, bundle)
        self._features = bundle.features
        self._from_pictures: dict[str, Floats] = {}

    def label_named(self, name: str) -> str:
        index = index_among(self.labels, name)
        if index is None:
            raise MienError(f"no label {name!r}; want one of {', '.join(self.labels)}")
        return self.labels[index]

    def examples(self) -> Examples | None:
        """Every face that this bundle can use, if there is one."""
        rows: list[Floats] = []
        labels: list[int | None] = []
        stranded = 0
        for id, lesson in self.readable():
            features = self.usable_features(id, lesson)
            if features is None:
                stranded += 1
                continue
            rows.append(features)
            labels += [index_among(self.labels, lesson.label)] * len(features)
        if stranded:
            log.warning(
                "%d of the lessons in %s do not fit this bundle; they are kept, but not used",
                stranded,
                self.folder,
            )
        return Examples(np.concatenate(rows), np.array(labels)) if rows else None

    def stranded(self) -> list[str]:
        return [id for id, lesson in self.readable() if self.usable_features(id, lesson) is None]

    def usable_features(self, id: str, lesson: Lesson) -> Floats | None:
        """The lesson's faces in this bundle's features, or None if it is stranded."""
        if index_among(self.labels, lesson.label) is None:
            return None
        stored = np.array(lesson.features, np.float32)
        migration = self.migration_for(lesson)
        is_like_own = likeness(np.array(lesson.probes), self._probes) >= SAME_NETWORKS_COSINE
        if is_like_own and migration is None:
            return stored
        from_pictures = self._features_of_pictures(id, lesson)
        if from_pictures is not None:
            return from_pictures
        return migration.apply(stored) if migration else None

    def migration_for(self, lesson: Lesson) -> Migration | None:
        """Today's networks descend from older ones and may resemble them, so the likest wins."""
        probes = np.array(lesson.probes)
        to_beat = max(likeness(probes, self._probes), SAME_NETWORKS_COSINE)
        for migration in self._migrations:
            if likeness(probes, np.array(migration.old_probes)) > to_beat:
                return migration
        return None

    def add(self, label: str, source: str, features: Floats) -> str:
        """Teach one lesson without pictures. Returns its id."""
        (id,) = self.teach(label, [Faces(source, features)])
        return id

    def teach(self, label: str, groups: Sequence[Faces]) -> list[str]:
        """Make a lesson of each group, and return their ids.

        A face that was taught before leaves its old lesson, which is how a label is corrected.
        """
        lessons = [self._lesson_of(label, group) for group in groups]
        new = {lesson.identify(): lesson for lesson in lessons}
        new_faces = {tuple(face) for lesson in lessons for face in lesson.features}
        earlier = []
        for id, lesson in self.readable():
            if id not in new:
                stays = [tuple(face) not in new_faces for face in lesson.features]
                earlier.append(_EarlierLesson(id, lesson, stays))

        new_count = sum(len(lesson.features) for lesson in new.values())
        staying_count = sum(sum(lesson.stays) for lesson in earlier)
        if new_count + staying_count > MAX_EXAMPLES:
            raise MienError(f"that makes more than {MAX_EXAMPLES} examples; remove some first")

        pairs = zip(lessons, groups, strict=True)
        ids = [self.write(lesson, group.crops) for lesson, group in pairs]
        for id, lesson, stays in earlier:
            if not all(stays):
                self._keep_only(id, lesson, stays)
        return ids

    def remove(self, id: str) -> None:
        if id not in self.ids():
            raise MienError(f"no lesson {id!r} in {self.folder}; see `mien learn --list`")
        self.delete(id)

    def _lesson_of(self, label: str, faces: Faces) -> Lesson:
        return Lesson(
            label=self.label_named(label),
            source=storable(faces.source),
            time=utc_now(),
            probes=[rounded(row) for row in self._probes],
            features=[rounded(row) for row in faces.features],
        )

    def _keep_only(self, id: str, lesson: Lesson, stays: list[bool]) -> None:
        """The faces that stay become a lesson with a new id, before the old one goes."""
        if any(stays):
            rest = lesson.model_copy(update={"features": list(compress(lesson.features, stays))})
            if not self.has(rest.identify()):
                self.write(rest, list(compress(self.pictures(id, lesson), stays)))
        self.delete(id)

    def _features_of_pictures(self, id: str, lesson: Lesson) -> Floats | None:
        """Worked out once, or a running mien would stall at each change to the folder."""
        if id not in self._from_pictures:
            pictures = self.pictures(id, lesson)
            if not pictures:
                return None
            crops = (whole_crop(picture, self._features.crop_format) for picture in pictures)
            self._from_pictures[id] = np.array([self._extractor(crop) for crop in crops])
        return self._from_pictures[id]

    @cached_property
    def _extractor(self) -> FeatureExtractor:
        return self._features.start()

    @cached_property
    def _migrations(self) -> list[Migration]:
        return migrations_to(self._features.projection)

    @cached_property
    def _probes(self) -> Floats:
        return probes_of(self._features)

"""The folder of a user's own faces: one file for each lesson. docs/learning.md has the format."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.common.files import make_private_folder, replacing, sync_folder
from mien.learning.stored import Stored, read_stored

log = logging.getLogger(__name__)
_ID_LENGTH = 10
_Rows = Annotated[list[list[float]], Field(min_length=1)]


class Lesson(Stored):
    """Faces with one label. `probes` tell which networks made their `features`."""

    format: Literal[1] = 1
    label: str
    source: str
    time: str
    probes: _Rows
    features: _Rows

    def identify(self) -> str:
        """The same faces always get the same id."""
        return hashlib.sha256(repr(self.features).encode()).hexdigest()[:_ID_LENGTH]


class LessonFolder:
    """The files alone, whatever bundle made them. Only their owner can read them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def ids(self) -> list[str]:
        if not self.folder.exists():
            return []
        files = [path for path in self.folder.iterdir() if not path.name.startswith(".")]
        return sorted(path.stem for path in files if path.suffix == ".json")

    def read(self, id: str) -> Lesson:
        path = self._lesson_path(id)
        lesson = read_stored(path, Lesson)
        row_lengths = {len(row) for row in lesson.probes + lesson.features}
        if len(row_lengths) > 1:
            raise MienError(f"{path}: damaged")
        return lesson

    def readable(self) -> Iterator[tuple[str, Lesson]]:
        """Each lesson with its id. One that cannot be read is reported and passed over."""
        for id in self.ids():
            try:
                yield id, self.read(id)
            except MienError as error:
                log.warning("%s; it is left out", error)

    def has(self, id: str) -> bool:
        return self._lesson_path(id).is_file()

    def has_pictures(self, id: str) -> bool:
        return self._pictures_path(id).is_file()

    def pictures(self, id: str, lesson: Lesson) -> list[Pixels]:
        """A square BGR crop for each of the lesson's faces; none, unless all are there."""
        if not self.has_pictures(id):
            return []
        encoded = np.fromfile(self._pictures_path(id), np.uint8)
        strip = cv2.imdecode(encoded, cv2.IMREAD_COLOR) if encoded.size else None
        if strip is None or len(strip) != len(lesson.features) * strip.shape[1]:
            return []
        return list(np.split(np.asarray(strip, np.uint8), len(lesson.features)))

    def write(self, lesson: Lesson, crops: Sequence[Pixels]) -> str:
        """Returns the lesson's id. Pictures that it has already are kept."""
        id = lesson.identify()
        make_private_folder(self.folder)
        with replacing(self._lesson_path(id)) as file:
            file.write(lesson.model_dump_json().encode())
            if crops:
                _, encoded = cv2.imencode(".png", np.concatenate(crops))
                with replacing(self._pictures_path(id)) as strip:
                    strip.write(encoded.tobytes())
        return id

    def delete(self, id: str) -> None:
        """The pictures go first, so that a power cut never leaves them behind unlisted."""
        self._pictures_path(id).unlink(missing_ok=True)
        self._lesson_path(id).unlink(missing_ok=True)
        sync_folder(self.folder)

    def _lesson_path(self, id: str) -> Path:
        return self.folder / f"{id}.json"

    def _pictures_path(self, id: str) -> Path:
        return self.folder / f"{id}.png"

"""The folder of a user's own faces: one file for each lesson. docs/learning.md has the format."""

import hashlib
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mien.analysis.bundle import Bundle
from mien.analysis.expression.examples import Examples
from mien.analysis.expression.labels import index_among
from mien.analysis.face.align import whole_crop
from mien.common.arrays import Floats, Pixels
from mien.common.clock import utc_now
from mien.common.errors import MienError
from mien.common.files import replacing, sync_folder
from mien.common.limits import MAX_EXAMPLES, MAX_LESSON_BYTES

log = logging.getLogger(__name__)
# The same networks, exported or run on another machine, agree far better than this on the probes.
SAME_NETWORKS_COSINE = 0.95
PROBES = 4
DIGITS = 4
_Rows = Annotated[list[list[float]], Field(min_length=1)]


class Lesson(BaseModel):
    """`probes` are the features of fixed patterns, and so tell which networks made `features`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: Literal[1] = 1
    label: str
    source: str
    time: str
    probes: _Rows
    features: _Rows


def default_folder() -> Path:
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd, "examples")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "mien/examples"


def _patterns(shape: tuple[int, ...]) -> Iterator[Pixels]:
    y, x = np.mgrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    for number in range(1, PROBES + 1):
        waves = np.cos(2 * number * x) * np.sin((7 - number) * y + number)
        grey = (128 + 100 * waves).astype(np.uint8)
        yield np.dstack([grey] * 3) if len(shape) == 3 else grey


def _rounded(rows: Floats) -> list[list[float]]:
    return [[round(value, DIGITS) for value in row] for row in rows.tolist()]


class Lessons:
    """A folder's lessons, as one bundle sees them."""

    def __init__(self, folder: Path, bundle: Bundle) -> None:
        self.folder, self.labels, self._bundle = folder, bundle.classifier.labels, bundle
        self._own_probes: Floats | None = None

    def _features(self, crops: Iterator[Pixels]) -> Floats:
        return np.array([*map(self._bundle.features.start(), crops)])

    @property
    def _probes(self) -> Floats:
        if self._own_probes is None:
            self._own_probes = self._features(_patterns(self._bundle.features.crop_format.shape))
        return self._own_probes

    def label_named(self, name: str) -> str:
        if (index := index_among(self.labels, name)) is None:
            raise MienError(f"no label {name!r}; want one of {', '.join(self.labels)}")
        return self.labels[index]

    def ids(self) -> list[str]:
        if not self.folder.exists():
            return []
        names = [path for path in self.folder.iterdir() if path.suffix == ".json"]
        return sorted(path.stem for path in names if not path.name.startswith("."))

    def read(self, id: str) -> Lesson:
        path = self.folder / f"{id}.json"
        try:
            with path.open("rb") as file:
                lesson = Lesson.model_validate_json(file.read(MAX_LESSON_BYTES))
        except OSError as error:
            raise MienError(f"{path}: {error.strerror}") from error
        except ValidationError as error:
            raise MienError(f"{path}: damaged, or from a newer mien") from error
        if len({len(row) for row in lesson.probes + lesson.features}) > 1:
            raise MienError(f"{path}: damaged")
        return lesson

    def has_pictures(self, id: str) -> bool:
        return (self.folder / f"{id}.png").is_file()

    def usable_features(self, id: str, lesson: Lesson) -> Floats | None:
        """None if it is stranded: its label is gone, or its networks are and it has no pictures."""
        if index_among(self.labels, lesson.label) is None:
            return None
        theirs, own = np.array(lesson.probes), self._probes
        if theirs.shape == own.shape and (theirs * own).sum(axis=1).mean() >= SAME_NETWORKS_COSINE:
            return np.array(lesson.features, np.float32)
        if not self.has_pictures(id):
            return None
        strip = cv2.imdecode(np.fromfile(self.folder / f"{id}.png", np.uint8), cv2.IMREAD_COLOR)
        if strip is None or len(strip) != len(lesson.features) * strip.shape[1]:
            return None
        pictures = np.split(np.asarray(strip, np.uint8), len(lesson.features))
        return self._features(whole_crop(p, self._bundle.features.crop_format) for p in pictures)

    def readable(self) -> Iterator[tuple[str, Lesson]]:
        for id in self.ids():
            try:
                yield id, self.read(id)
            except MienError as error:
                log.warning("%s; it is left out", error)

    def stranded(self) -> list[str]:
        return [id for id, lesson in self.readable() if self.usable_features(id, lesson) is None]

    def examples(self) -> Examples | None:
        rows, labels, stranded = [], [], 0
        for id, lesson in self.readable():
            if (features := self.usable_features(id, lesson)) is None:
                stranded += 1
            else:
                rows.append(features)
                labels += [index_among(self.labels, lesson.label)] * len(features)
        if stranded:
            log.warning(
                "%d of the lessons in %s do not fit this bundle; they are kept, but not used",
                *(stranded, self.folder),
            )
        return Examples(np.concatenate(rows), np.array(labels)) if rows else None

    def add(self, label: str, source: str, features: Floats, crops: Sequence[Pixels] = ()) -> str:
        """The same faces get the same id, so teaching them again only changes their label."""
        rows = _rounded(features)
        id = hashlib.sha256(repr(rows).encode()).hexdigest()[:10]
        known = sum(len(lesson.features) for other, lesson in self.readable() if other != id)
        if known + len(rows) > MAX_EXAMPLES:
            raise MienError(f"that makes more than {MAX_EXAMPLES} examples; remove some first")
        lesson = Lesson(
            label=self.label_named(label),
            source=source.encode(errors="replace").decode(),
            time=utc_now(),
            probes=_rounded(self._probes),
            features=rows,
        )
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(self.folder / f"{id}.json", 0o600) as file:
            file.write(lesson.model_dump_json().encode())
            if crops:
                with replacing(self.folder / f"{id}.png", 0o600) as strip:
                    strip.write(cv2.imencode(".png", np.concatenate(crops))[1].tobytes())
        return id

    def remove(self, id: str) -> None:
        if id not in self.ids():
            raise MienError(f"no lesson {id!r} in {self.folder}; see `mien learn --list`")
        for suffix in (".png", ".json"):
            (self.folder / f"{id}{suffix}").unlink(missing_ok=True)
        sync_folder(self.folder)

"""The folder of remembered resting faces, a file each. docs/resting-faces.md has the format."""

import hashlib
import logging
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.expression.labels import spelling
from mien.analysis.face.appearance import HALVES, Appearance
from mien.analysis.owners import RestingFace
from mien.common.clock import utc_now
from mien.common.errors import MienError
from mien.common.files import make_private_folder, sync_folder
from mien.common.limits import MAX_RESTING_FACES
from mien.common.text import storable
from mien.learning.origin import Origin
from mien.learning.stored import Stored, read_stored, rounded, write_stored

log = logging.getLogger(__name__)
FOLDER_NAME = "resting"
MAX_NAME_LENGTH = 40
_ID_LENGTH = 10


class StoredFace(Stored):
    format: Literal[1] = 1
    name: str
    time: str
    origin: Origin
    sample: list[float]
    edges: list[float]
    colours: list[float]

    def identify(self) -> str:
        content = repr((self.name, self.origin.features, self.sample, self.edges, self.colours))
        return hashlib.sha256(content.encode()).hexdigest()[:_ID_LENGTH]


class ListedFace(NamedTuple):
    """`name` and `time` are None if its file is damaged."""

    id: str
    name: str | None
    time: str | None
    is_used: bool

    def is_called(self, name_or_id: str) -> bool:
        wanted = spelling(name_or_id)
        has_the_name = self.name is not None and spelling(self.name) == wanted
        return has_the_name or self.id == wanted


class RestingFolder:
    """It lies in the folder of the `lessons`. Any thread may use it."""

    def __init__(self, lessons: Path, bundle: Bundle) -> None:
        self.folder = lessons / FOLDER_NAME
        self._bundle = bundle
        self._read: dict[str, StoredFace | None] = {}

    def listed(self) -> list[ListedFace]:
        """The newest first."""
        rows = [self._row(id, face) for id, face in self._stored().items()]
        return sorted(rows, key=lambda row: row.time or "", reverse=True)

    def ids_called(self, name_or_id: str) -> list[str]:
        return [row.id for row in self.listed() if row.is_called(name_or_id)]

    def faces(self) -> dict[str, RestingFace]:
        """Those that this bundle can use, by their ids."""
        stored = self._stored()
        usable = {id: _unpacked(face) for id, face in stored.items() if face and self._fits(face)}
        if unused := len(stored) - len(usable):
            log.warning(
                "%d of the resting faces in %s do not fit this bundle; have them remembered again",
                unused,
                self.folder,
            )
        return usable

    def add(self, name: str, face: RestingFace) -> str:
        """Returns its id. A person may have several, as for day and for lamplight."""
        if len(self._stored()) >= MAX_RESTING_FACES:
            raise MienError(f"{MAX_RESTING_FACES} resting faces are remembered; remove one first")
        stored = StoredFace(
            name=checked_name(name),
            time=utc_now(),
            origin=self._origin,
            sample=rounded(face.sample),
            edges=rounded(face.appearance.edges.ravel()),
            colours=rounded(face.appearance.colours),
        )
        id = stored.identify()
        make_private_folder(self.folder.parent)
        write_stored(self._path(id), stored)
        return id

    def remove(self, id: str) -> None:
        if id not in self._stored():
            raise MienError(f"no resting face {id!r} in {self.folder}; see `mien learn --list`")
        self._path(id).unlink(missing_ok=True)
        sync_folder(self.folder)

    def _stored(self) -> dict[str, StoredFace | None]:
        """A file never changes, so each is read once. A damaged one is None."""
        earlier = self._read
        ids = sorted(path.stem for path in self.folder.glob("[!.]*.json"))
        stored = {id: earlier[id] if id in earlier else self._read_file(id) for id in ids}
        self._read = stored
        return stored

    def _read_file(self, id: str) -> StoredFace | None:
        try:
            face = read_stored(self._path(id), StoredFace)
        except MienError as error:
            log.warning("%s; it is left out", error)
            return None
        if face.identify() != id:
            log.warning("%s: damaged, changed or renamed; it is left out", self._path(id))
            return None
        return face

    def _row(self, id: str, face: StoredFace | None) -> ListedFace:
        if face is None:
            return ListedFace(id, None, None, is_used=False)
        return ListedFace(id, face.name, face.time, self._fits(face))

    def _fits(self, face: StoredFace) -> bool:
        return face.origin == self._origin

    def _path(self, id: str) -> Path:
        return self.folder / f"{id}.json"

    @cached_property
    def _origin(self) -> Origin:
        return Origin.of(self._bundle)


def checked_name(name: str) -> str:
    words = storable(unicodedata.normalize("NFC", name)).split()
    name = " ".join(words)
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise MienError(f"name: want 1 to {MAX_NAME_LENGTH} characters, to tell whose face it is")
    return name


def _unpacked(face: StoredFace) -> RestingFace:
    edges = np.array(face.edges, np.float32).reshape(HALVES, -1)
    return RestingFace(np.array(face.sample), Appearance(edges, np.array(face.colours)))

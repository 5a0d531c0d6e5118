"""Finding a study's recordings, and telling whether one has changed since its result was made."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from mien.capture.files import media_files_in
from mien.capture.timeline import Report
from mien.study.names import is_annotated_copy
from mien.study.record import Record, SourceFile

_CHUNK_BYTES = 1 << 20


def recordings_in(paths: list[str], report: Report) -> list[str]:
    """Each file as given, and those under each folder, but for mien's own annotated copies."""
    files = media_files_in(paths, report)
    return [file for file in files if not is_annotated_copy(file) or file in paths]


class Sources:
    """Paths are kept relative to the results folder, so it can move with the recordings."""

    def __init__(self, results: Path) -> None:
        self._results = results.resolve()
        self._quoted_paths: dict[str, str] = {}
        self._digests: dict[str, bytes] = {}

    def quoted_path_of(self, path: str) -> str:
        if path not in self._quoted_paths:
            file = Path(path).parent.resolve() / Path(path).name
            if file.drive == self._results.drive:
                file = Path(os.path.relpath(file, self._results))
            self._quoted_paths[path] = quote(os.fsencode(file.as_posix()))
        return self._quoted_paths[path]

    def describe(self, paths: Iterable[str]) -> list[SourceFile]:
        return [
            SourceFile(quoted_path=self.quoted_path_of(path), stamp=_stamp(path)) for path in paths
        ]

    def fingerprint(self, files: Iterable[SourceFile]) -> str:
        """Of all their content, so it is the same for a copy."""
        digests = [self._digest(self._path_of(file)) for file in files]
        return hashlib.sha256(b"".join(digests)).hexdigest()

    def are_unchanged(self, record: Record) -> bool:
        if all(_stamp(self._path_of(file)) == file.stamp for file in record.files):
            return True
        return self.fingerprint(record.files) == record.fingerprint

    def _path_of(self, file: SourceFile) -> str:
        relative_path = os.fsdecode(unquote_to_bytes(file.quoted_path))
        return os.path.normpath(self._results / relative_path)

    def _digest(self, path: str) -> bytes:
        key = f"{path} {_stamp(path)}"
        if key not in self._digests:
            self._digests[key] = _content_digest(path)
        return self._digests[key]


def _stamp(path: str) -> str:
    """It changes with every write, so a file that has the same one need not be read again."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _content_digest(path: str) -> bytes:
    """Empty for what cannot be read. Analysing it will say what is wrong."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.digest()

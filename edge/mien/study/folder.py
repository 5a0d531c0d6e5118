"""The folder of `mien analyze --out`: a whole result for each recording, and tables of them all."""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from filelock import FileLock, Timeout
from pydantic import ValidationError

from mien.common.errors import MienError
from mien.common.files import PRIVATE, sync_folder, write_if_changed
from mien.common.text import counted
from mien.study.names import FRAME_LINES, FRAME_TABLE, RECORD, SUMMARY, is_annotated_name
from mien.study.overview import study_tables
from mien.study.record import Record
from mien.study.settings import Settings
from mien.study.sources import Sources

log = logging.getLogger(__name__)

# Results of recordings that are gone or have changed. They may be all that is left of them.
OUTDATED = "outdated"
_DRAFTS = ".drafts"
_LONGEST_NAME_BYTES = 120
# A folder's name ends in as few digits of a hash as set it apart.
_SUFFIX_DIGITS = (6, 12, 64)
_OWNER_ONLY_UMASK = 0o077


class _Result(NamedTuple):
    folder: Path
    record: Record


class StudyFolder:
    """Within `opened`, call `plan`. Any process may then write what it gave, through `drafting`."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.sources = Sources(root)
        self._settings = settings
        self._names: dict[str, str] = {}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """However the work ends, the tables list all that is whole and still true."""
        if self.root.exists() and not self.root.is_dir():
            raise MienError(f"--out: {self.root} is a file; name a folder")
        with _for_the_owner_only(), self._locked():
            self._refuse_to_mix()
            try:
                yield
            finally:
                shutil.rmtree(self.root / _DRAFTS, ignore_errors=True)
                self._write_tables(_without_copies(self._sort_results()))
                self._warn_of_outdated()

    def plan(self, paths: Iterable[str], *, with_video: bool) -> tuple[list[str], int]:
        """The recordings that need analysing, and how many are done already."""
        results = {result.folder.name: result for result in self._results()}
        namer = _Namer({name: _recording_of(result.record) for name, result in results.items()})
        recordings = {self.sources.quoted_path_of(path): path for path in paths}
        to_do = []
        for quoted_path, path in recordings.items():
            name = namer.name_for(quoted_path, Path(path).stem)
            self._names[path] = name
            result = results.get(name)
            if result is None or not self._is_done(path, result, with_video=with_video):
                to_do.append(path)
        return to_do, len(recordings) - len(to_do)

    def place_of(self, path: str) -> Path:
        return self.root / self._names[path]

    @contextmanager
    def drafting(self, path: str) -> Iterator[Path]:
        """A folder to fill. It becomes the recording's if the block ends without an error."""
        place = self.place_of(path)
        draft = self.root / _DRAFTS / place.name
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        yield draft
        set_aside = self.root / OUTDATED / place.name
        if set_aside.exists() and not place.exists():
            set_aside.rename(place)
        if place.exists():
            _replace_result(place, draft)
        else:
            draft.rename(place)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.root / ".lock", mode=PRIVATE).acquire(blocking=False)
        except Timeout as error:
            raise MienError(f"{self.root}: another mien is writing here; wait for it") from error
        with lock:
            yield

    def _results(self) -> list[_Result]:
        """The outdated ones come first."""
        return _results_in(self.root / OUTDATED) + _results_in(self.root)

    def _refuse_to_mix(self) -> None:
        ours = self._settings.as_dict()
        for _, record in self._results():
            for key, value in ours.items():
                theirs = record.settings.get(key)
                if theirs != value:
                    raise MienError(
                        f"{self.root}: holds results made with {key} {theirs}, not {value};"
                        " use the same settings, or another --out"
                    )

    def _is_done(self, path: str, result: _Result, *, with_video: bool) -> bool:
        folder, record = result
        needed = map(self.sources.quoted_path_of, self._settings.files_read_for(path))
        if list(needed) != [file.quoted_path for file in record.files or []]:
            return False
        # After a power cut, a photo's files may be there but empty.
        names = {file.name for file in folder.iterdir() if file.lstat().st_size}
        if not names >= {FRAME_LINES, FRAME_TABLE, SUMMARY}:
            return False
        if with_video and not any(map(is_annotated_name, names)):
            return False
        return self.sources.are_unchanged(record)

    def _sort_results(self) -> list[_Result]:
        """Move what is outdated aside, and what holds again back. Returns the latter."""
        current = []
        for result in self._results():
            if self.sources.are_unchanged(result.record):
                _move_into(self.root, result.folder)
                current.append(result)
            else:
                _move_into(self.root / OUTDATED, result.folder)
        with suppress(OSError):  # it stays unless it is empty
            (self.root / OUTDATED).rmdir()
        return current

    def _warn_of_outdated(self) -> None:
        outdated = _results_in(self.root / OUTDATED)
        if outdated:
            log.warning(
                "%s: holds %s left out of the tables, since the recordings are gone or changed",
                self.root / OUTDATED,
                counted(len(outdated), "result"),
            )

    def _write_tables(self, records: dict[str, Record]) -> None:
        for name, text in study_tables(records, self._settings.labels).items():
            write_if_changed(self.root / name, text.encode())
        sync_folder(self.root)


class _Namer:
    """Gives each recording a folder of its own.

    `existing` has the name of each folder that there is, with its recording's quoted path.
    """

    def __init__(self, existing: dict[str, str | None]) -> None:
        self._names = {path: name for name, path in reversed(existing.items()) if path}
        # Some disks do not tell upper case from lower.
        self._taken = {name.casefold() for name, path in existing.items() if path}

    def name_for(self, quoted_path: str, stem: str) -> str:
        if quoted_path in self._names:
            return self._names[quoted_path]
        start = os.fsencode(stem)[:_LONGEST_NAME_BYTES].decode(errors="ignore").lstrip(".")
        suffix = hashlib.sha256(unquote_to_bytes(quoted_path)).hexdigest()
        names = (f"{start}-{suffix[:digits]}" for digits in _SUFFIX_DIGITS)
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


def _results_in(parent: Path) -> list[_Result]:
    """Each folder there that has a record."""
    folders = sorted(parent.iterdir()) if parent.is_dir() else []
    records = {folder: _read_record(folder) for folder in folders}
    return [_Result(folder, record) for folder, record in records.items() if record]


def _without_copies(results: list[_Result]) -> dict[str, Record]:
    """One record for each recording, by its folder's name. A user may have copied a folder."""
    firsts: dict[str, _Result] = {}
    for result in results:
        firsts.setdefault(_recording_of(result.record) or result.folder.name, result)
    return {folder.name: record for folder, record in firsts.values()}


def _read_record(folder: Path) -> Record | None:
    try:
        return Record.model_validate_json((folder / RECORD).read_bytes())
    except (OSError, ValidationError):
        return None


def _recording_of(record: Record) -> str | None:
    """Its quoted path."""
    return record.files[0].quoted_path if record.files else None


def _move_into(parent: Path, folder: Path) -> None:
    target = parent / folder.name
    if not target.exists():
        parent.mkdir(exist_ok=True)
        folder.rename(target)


def _replace_result(place: Path, draft: Path) -> None:
    """File by file, since the user may keep notes there.

    The record goes first and comes last, so a folder that has one is whole.
    """
    (place / RECORD).unlink(missing_ok=True)
    for file in place.iterdir():
        if is_annotated_name(file.name):
            file.unlink()
    for file in sorted(draft.iterdir(), key=lambda file: file.name == RECORD):
        file.replace(place / file.name)


@contextmanager
def _for_the_owner_only() -> Iterator[None]:
    """For every file and folder that is made meanwhile, by workers too."""
    before = os.umask(_OWNER_ONLY_UMASK)
    try:
        yield
    finally:
        os.umask(before)

"""The folder of `mien analyze --out`: which results it holds, and which are still to be made."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import FileLock, Timeout
from pydantic import JsonValue, ValidationError

from mien import __version__
from mien.common.errors import MienError
from mien.common.files import PRIVATE, make_private_folder
from mien.common.text import counted
from mien.study import names
from mien.study.names import DRAFTS, OUTDATED, RECORD, is_annotated_name
from mien.study.record import AnyRecord, Record
from mien.study.settings import Settings
from mien.study.sources import Sources
from mien.study.subjects import Namer, Subject, subject_in
from mien.study.take import Take

log = logging.getLogger(__name__)
_Model = TypeVar("_Model", bound=AnyRecord)


class StoredResult(NamedTuple):
    """One recording's folder, and the record in it."""

    folder: Path
    record: Record


class StudyFolder:
    """Within `opened`, call `plan`, have what it gave analysed, and then call `sort_results`.

    Records are read one at a time, so that a large study takes no more memory than a small one.
    """

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self._sources = Sources(root)
        self._settings = settings
        self._planned: dict[str, dict[Subject, Take]] = defaultdict(dict)
        self._current: dict[Subject, Path] = {}

    @contextmanager
    def opened(self) -> Iterator[None]:
        if self.root.exists() and not self.root.is_dir():
            raise MienError(f"--out: {self.root} is a file; name a folder")
        self._refuse_to_overwrite()
        with self._locked():
            self._refuse_to_mix()
            yield

    def plan(self, takes: Iterable[Take], *, with_video: bool) -> tuple[list[Take], int]:
        """The takes that need analysing, each with its folder, and how many are done already."""
        by_subject = {self._subject_of(take): take for take in takes}
        existing = {}
        done = set()
        for result in self._results():
            subject = subject_in(result.record)
            existing[result.folder.name] = subject
            take = by_subject.get(subject)
            if take and self._is_done(take, result, with_video=with_video):
                done.add(subject)

        namer = Namer(existing)
        to_do = []
        for subject, take in by_subject.items():
            self._planned[subject.quoted_path][subject] = take
            name = namer.name_for(subject, self._stem_of(take))
            if subject not in done:
                to_do.append(replace(take, folder=name))
        return to_do, len(done)

    def sort_results(self) -> Iterator[StoredResult]:
        """Move what is outdated aside, and what holds again back. Gives the latter by source."""
        shutil.rmtree(self.root / DRAFTS, ignore_errors=True)
        in_order = []
        for folder, record in self._results():
            if not self._still_holds(record):
                _move_into(self.root / OUTDATED, folder)
                continue
            _move_into(self.root, folder)
            subject = subject_in(record)
            if subject not in self._current:  # a user may have copied a folder
                self._current[subject] = self.root / folder.name
                in_order.append((record.source, self.root / folder.name))
        with suppress(OSError):  # it stays unless it is empty
            (self.root / OUTDATED).rmdir()
        self._warn_of_outdated()
        return _results_in(folder for _, folder in sorted(in_order))

    def folder_of(self, take: Take) -> Path | None:
        """Once the results are sorted. None if it has none that holds."""
        return self._current.get(self._subject_of(take))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        make_private_folder(self.root)
        try:
            lock = FileLock(self.root / names.LOCK, mode=PRIVATE).acquire(blocking=False)
        except Timeout as error:
            raise MienError(f"{self.root}: another mien is writing here; wait for it") from error
        with lock:
            yield

    def _results(self) -> Iterator[StoredResult]:
        return _results_in(self._entries())

    def _stored_settings(self) -> Iterator[dict[str, JsonValue]]:
        """Of each result, also one that another version of mien made."""
        for folder in self._entries():
            if record := _read(AnyRecord, folder):
                yield record.settings

    def _entries(self) -> list[Path]:
        """The outdated ones come first."""
        return _entries_of(self.root / OUTDATED) + _entries_of(self.root)

    def _refuse_to_overwrite(self) -> None:
        """Where mien has not been, a file with one of its names is the user's own."""
        if (self.root / names.LOCK).exists() or any(self._stored_settings()):
            return
        for name in names.OVERVIEW:
            if (self.root / name).exists():
                raise MienError(
                    f"--out: mien would write over {self.root / name}; name a new folder"
                )

    def _refuse_to_mix(self) -> None:
        ours = self._settings.as_dict()
        for stored in self._stored_settings():
            version = stored.get("mien")
            if version != __version__:
                raise MienError(
                    f"{self.root}: holds results of mien {version}, and this is {__version__};"
                    " they stay as they are, so name another --out"
                )
            for key, value in ours.items():
                theirs = stored.get(key)
                if theirs != value:
                    raise MienError(
                        f"{self.root}: holds results made with {key} {_setting_text(theirs)},"
                        f" not {_setting_text(value)}; use the same settings, or another --out"
                    )

    def _subject_of(self, take: Take) -> Subject:
        return Subject(self._sources.quoted_path_of(take.path), take.face)

    def _stem_of(self, take: Take) -> str:
        stem = Path(take.path).stem
        return stem if take.face == self._settings.face else f"{stem}-{take.face}"

    def _is_of(self, take: Take, record: Record) -> bool:
        """Whether it was made from the same files, and with the same baseline."""
        needed = [self._sources.quoted_path_of(path) for path in take.files()]
        read = [file.quoted_path for file in record.files]
        return needed == read and take.baseline_text == record.baseline

    def _is_done(self, take: Take, result: StoredResult, *, with_video: bool) -> bool:
        folder, record = result
        needed = {names.FRAME_LINES, self._settings.frame_table_name, names.SUMMARY}
        if record.totals.duration_s:
            needed |= {names.SIGN_TABLE, names.FINDINGS, names.ELAN}
        # After a power cut, a photo's files may be there but empty.
        found = {file.name for file in folder.iterdir() if file.lstat().st_size}
        lacks_video = with_video and not any(map(is_annotated_name, found))
        if lacks_video or not found >= needed:
            return False
        return self._is_of(take, record) and self._sources.are_unchanged(record)

    def _still_holds(self, record: Record) -> bool:
        """It does not if its recording has changed, or is now to be analysed in another way."""
        subject = subject_in(record)
        if subject.quoted_path in self._planned:
            take = self._planned[subject.quoted_path].get(subject)
            if take is None or not self._is_of(take, record):
                return False
        return self._sources.are_unchanged(record)

    def _warn_of_outdated(self) -> None:
        outdated = sum(1 for _ in _results_in(_entries_of(self.root / OUTDATED)))
        if outdated:
            log.warning(
                "%s: holds %s left out of the tables, since the recordings are gone or changed,"
                " or have another face or baseline",
                self.root / OUTDATED,
                counted(outdated, "result"),
            )


def read_record(folder: Path) -> Record | None:
    return _read(Record, folder)


def _read(model: type[_Model], folder: Path) -> _Model | None:
    try:
        return model.model_validate_json((folder / RECORD).read_bytes())
    except (OSError, ValidationError):
        return None


def _setting_text(value: object) -> str:
    return "unset" if value is None else str(value)


def _entries_of(parent: Path) -> list[Path]:
    return sorted(parent.iterdir()) if parent.is_dir() else []


def _results_in(folders: Iterable[Path]) -> Iterator[StoredResult]:
    """Each of them that has a record."""
    for folder in folders:
        if record := read_record(folder):
            yield StoredResult(folder, record)


def _move_into(parent: Path, folder: Path) -> None:
    target = parent / folder.name
    if not target.exists():
        make_private_folder(parent)
        folder.rename(target)

"""The folder of `mien analyze --out`: a whole result for each recording, and tables of them all."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from mien.common.errors import MienError
from mien.common.files import sync_folder, write_if_changed
from mien.study.record import RECORD, Record
from mien.study.settings import Settings
from mien.study.tables import csv_header, csv_row
from mien.study.tally import Episode, Totals
from mien.study.video import ANNOTATED

_DRAFTS = ".drafts"
_LONGEST_NAME_BYTES = 120
_SAMPLED_BYTES = 1 << 20


def fingerprint(path: str, settings: Settings) -> str:
    """From each file's size and both its ends: quick on a long video, and the same for a copy."""
    digest = hashlib.sha256()
    for name in sorted({path, settings.baseline.file_for(path) if settings.baseline else path}):
        if os.path.isfile(name) and os.access(name, os.R_OK):  # reading it will say what is wrong
            with open(name, "rb") as file:
                digest.update(file.read(_SAMPLED_BYTES))
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - _SAMPLED_BYTES))
                digest.update(file.read() + str(size).encode())
    return digest.hexdigest()[:16]


def _read_record(folder: Path) -> Record | None:
    try:
        return Record.model_validate_json((folder / RECORD).read_bytes())
    except (OSError, ValidationError):
        return None


def is_annotated_copy(path: str) -> bool:
    return Path(path).stem == ANNOTATED and Path(path).with_name(RECORD).exists()


class StudyFolder:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.root, self._settings = root, settings

    def place_of(self, path: str) -> Path:
        """The suffix tells namesakes apart, and survives moving recordings and results together."""
        file, root = Path(path).parent.resolve() / Path(path).name, self.root.resolve()
        route = os.path.relpath(file, root) if file.drive == root.drive else str(file)
        suffix = hashlib.sha256(os.fsencode(Path(route).as_posix())).hexdigest()[:6]
        name = os.fsencode(file.stem)[:_LONGEST_NAME_BYTES].decode(errors="ignore").lstrip(".")
        return self.root / f"{name}-{suffix}"

    def _records(self) -> dict[str, Record]:
        found = {folder.name: _read_record(folder) for folder in sorted(self.root.iterdir())}
        return {name: record for name, record in found.items() if record}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """However the work ends, the tables list all that is whole."""
        if self.root.exists() and not self.root.is_dir():
            raise MienError(f"--out: {self.root} is a file; name a folder")
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.root / ".lock").acquire(blocking=False)
        except Timeout as error:
            raise MienError(f"{self.root}: another mien is writing here; wait for it") from error
        with lock:
            self._refuse_to_mix()
            try:
                yield
            finally:
                shutil.rmtree(self.root / _DRAFTS, ignore_errors=True)
                self._write_tables()

    def _refuse_to_mix(self) -> None:
        for record in self._records().values():
            for key, value in self._settings.as_dict().items():
                if (theirs := record.settings.get(key)) != value:
                    raise MienError(
                        f"{self.root}: holds results made with {key} {theirs}, not {value};"
                        " use the same settings, or another --out"
                    )

    def is_done(self, path: str, with_video: bool) -> bool:
        record = _read_record(place := self.place_of(path))
        has_video = any(place.glob(f"{ANNOTATED}.*"))
        is_same = record is not None and record.fingerprint == fingerprint(path, self._settings)
        return is_same and (has_video or not with_video)

    @contextmanager
    def drafting(self, path: str) -> Iterator[Path]:
        """The record comes last and goes first, so a folder that has one is whole."""
        place = self.place_of(path)
        shutil.rmtree(draft := self.root / _DRAFTS / place.name, ignore_errors=True)
        draft.mkdir(parents=True)
        yield draft
        for file in draft.iterdir():
            with file.open("ab") as written:
                os.fsync(written.fileno())
        if place.exists():  # file by file, since the user may keep notes there
            for stale in (place / RECORD, *(place / f"{ANNOTATED}.{s}" for s in ("mp4", "jpg"))):
                stale.unlink(missing_ok=True)
            for file in sorted(draft.iterdir(), key=lambda file: file.name == RECORD):
                file.replace(place / file.name)
        else:
            draft.rename(place)
        sync_folder(place)
        sync_folder(self.root)

    def _write_table(
        self, name: str, keys: list[str], rows: Sequence[Mapping[str, object]]
    ) -> None:
        lines = [csv_header(keys), *(csv_row(keys, row) for row in rows)]
        write_if_changed(self.root / name, "".join(f"{line}\n" for line in lines).encode())

    def _write_tables(self) -> None:
        recordings, episodes = [], []
        for folder, record in sorted(self._records().items(), key=lambda found: found[1].source):
            origin = {"source": record.source, "folder": folder}
            shares = {f"share_{name}": s for name, s in record.totals.expression_shares.items()}
            recordings.append(origin | record.totals.model_dump() | shares)
            episodes += [origin | episode.model_dump() for episode in record.episodes]
        totals = [name for name in Totals.model_fields if name != "expression_shares"]
        labels = [f"share_{label}" for label in self._settings.bundle.classifier.labels]
        self._write_table("recordings.csv", ["source", *totals, *labels, "folder"], recordings)
        self._write_table("episodes.csv", ["source", *Episode.model_fields], episodes)

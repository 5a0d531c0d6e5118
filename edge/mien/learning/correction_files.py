"""The folder with each alert's raised windows. docs/corrections.md has the format.

The verdict is in a file's name, so marking is a rename, which needs no room on the disk.
"""

import math
import shutil
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, get_args

import numpy as np
from pydantic import Field

from mien.analysis.anxiety.corrector import Verdict
from mien.analysis.anxiety.stretch import RaisedWindow
from mien.analysis.records.observation import STATE_NAMES
from mien.common.files import sync_folder
from mien.learning.origin import Origin
from mien.learning.stored import STORED_DIGITS, Stored, read_stored, rounded, write_stored

FOLDER_NAME = "corrections"
Mark = Literal[Verdict, "unmarked"]
_States = Annotated[list[float], Field(min_length=len(STATE_NAMES), max_length=len(STATE_NAMES))]
_Share = Annotated[float, Field(ge=0, le=1)]


class StoredWindow(Stored):
    states: _States
    features: list[float]
    state_shifts: _States
    feature_shift: float
    score: _Share

    @classmethod
    def of(cls, window: RaisedWindow) -> "StoredWindow":
        return cls(
            states=rounded(window.states),
            features=rounded(window.features),
            state_shifts=rounded(window.state_shifts),
            feature_shift=round(window.feature_shift, STORED_DIGITS),
            score=round(window.score, STORED_DIGITS),
        )

    def raised(self) -> RaisedWindow:
        return RaisedWindow(
            states=np.array(self.states, np.float32),
            features=np.array(self.features, np.float32),
            state_shifts=np.array(self.state_shifts, np.float32),
            feature_shift=self.feature_shift,
            score=self.score,
        )


class StoredAlert(Stored):
    format: Literal[1] = 1
    time: str
    reason: str
    origin: Origin
    windows: list[StoredWindow] = Field(min_length=1)


class AlertFile(NamedTuple):
    alert_id: str
    mark: Mark


class CorrectionFolder:
    """The files alone, whatever bundle made them."""

    def __init__(self, state_folder: Path) -> None:
        self.folder = state_folder / FOLDER_NAME

    def files(self) -> list[AlertFile]:
        """In no order."""
        return [
            AlertFile(path.name.removesuffix(f".{mark}.json"), mark)
            for mark in get_args(Mark)
            for path in self.folder.glob(f"[!.]*.{mark}.json")
        ]

    def verdicts(self) -> dict[str, Verdict]:
        return {alert_id: mark for alert_id, mark in self.files() if mark != "unmarked"}

    def read(self, file: AlertFile) -> StoredAlert:
        return read_stored(self._path(file), StoredAlert)

    def written_at_s(self, file: AlertFile) -> float:
        """One that has been removed meanwhile is as old as can be."""
        try:
            return self._path(file).stat().st_mtime
        except OSError:
            return -math.inf

    def write(self, file: AlertFile, alert: StoredAlert) -> None:
        write_stored(self._path(file), alert)

    def rename(self, file: AlertFile, mark: Mark) -> None:
        self._path(file).replace(self._path(file._replace(mark=mark)))
        sync_folder(self.folder)

    def delete(self, file: AlertFile) -> None:
        self._path(file).unlink(missing_ok=True)
        sync_folder(self.folder)

    def erase(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)
            sync_folder(self.folder.parent)

    def _path(self, file: AlertFile) -> Path:
        return self.folder / f"{file.alert_id}.{file.mark}.json"

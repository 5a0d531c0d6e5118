"""The pause, which outlives a restart."""

import os
from pathlib import Path

from mien.common.files import PRIVATE, sync_folder
from mien.runtime.saver import Saver


class Pause:
    """Whether the device is paused. It is kept as an empty file, which fits on a full disk."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "paused"
        self.on = os.path.exists(self.path)
        self._saver = Saver("the pause", self.path, self._write)

    @property
    def fault(self) -> str | None:
        return self._saver.fault

    def switch(self, *, on: bool) -> None:
        self.on = on
        self._saver.save()

    def retry_saving(self) -> None:
        self._saver.retry()

    def _write(self) -> None:
        if self.on == self.path.exists():
            return
        if self.on:
            self.path.touch(PRIVATE)
        else:
            self.path.unlink()
        sync_folder(self.path.parent)

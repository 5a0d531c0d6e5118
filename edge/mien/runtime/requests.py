"""What `mien history` asks of a running device, through an empty file in its state folder.

That needs no broker and no room on the disk. The device removes the file once it has obeyed.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from mien.common.files import PRIVATE
from mien.common.waiting import wait_for

_LOOK_EVERY_S = 0.05


class FileRequest:
    def __init__(self, folder: Path, name: Literal["save", "erase"]) -> None:
        self._path = folder / f"{name}.request"
        self._was_seen = False

    def ask(self, within_s: float) -> bool:
        """Returns whether the device obeyed in time."""
        self._path.touch(PRIVATE)
        try:
            return wait_for(lambda: not self._path.exists(), within_s, every_s=_LOOK_EVERY_S)
        finally:
            self._path.unlink(missing_ok=True)

    def is_new(self) -> bool:
        """For the device. It is true once for each request, also for one that it cannot obey."""
        was_seen = self._was_seen
        self._was_seen = os.path.exists(self._path)
        return self._was_seen and not was_seen

    def confirm(self) -> None:
        with suppress(OSError):
            self._path.unlink()
            self._was_seen = False

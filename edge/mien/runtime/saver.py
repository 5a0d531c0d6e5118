"""Saving a small file on a disk that may be full or read-only for a while."""

import time
from collections.abc import Callable
from pathlib import Path

from mien.common.outage import Outage

RETRY_DISK_EVERY_S = 10.0


class Saver:
    """Calls `write`, and again now and then for as long as the disk refuses."""

    def __init__(self, subject: str, path: Path, write: Callable[[], None]) -> None:
        self._subject = subject
        self._write = write
        self._outage = Outage(str(path))
        self._retry_at_s = 0.0

    @property
    def fault(self) -> str | None:
        return f"{self._subject} {self._outage.fault}" if self._outage.fault else None

    def save(self) -> None:
        self._retry_at_s = time.monotonic() + RETRY_DISK_EVERY_S
        try:
            self._write()
        except OSError as error:
            self._outage.failed(f"cannot be saved ({error.strerror}); a restart would undo it")
            return
        self._outage.recovered("is saved")

    def retry(self) -> None:
        if self.fault and time.monotonic() >= self._retry_at_s:
            self.save()

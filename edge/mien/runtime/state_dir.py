"""The folder where a device keeps what must outlive a restart."""

import errno
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mien.common.errors import MienError
from mien.common.files import PRIVATE, make_private_folder, sync_folder
from mien.common.outage import Outage

log = logging.getLogger(__name__)
RETRY_DISK_EVERY_S = 10.0
# `is_in_use` holds the lock for a moment.
_LOCK_WAIT_S = 0.5
# A worn card turns read-only. That is no reason to stop watching.
_DISK_FAULTS = {errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EIO}


def service_state_dir() -> Path | None:
    """The folder that systemd, or the container's image, gives to the whole process."""
    folder = os.environ.get("STATE_DIRECTORY")
    return Path(folder) if folder else None


def default_state_dir(device: str) -> Path:
    if folder := service_state_dir():
        return folder
    return _users_state_dir() / device


def _users_state_dir() -> Path:
    state_home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(state_home, "mien")


def used_state_dirs(shared: Path | None) -> list[Path]:
    """Those of every camera that has run with the `shared` folder, or with none."""
    if shared is None:
        return sorted(lock.parent for lock in _users_state_dir().glob("*/lock"))
    listed = [listed_camera_dir(shared, device) for device in listed_cameras_in(shared)]
    return [shared, *listed] if os.path.exists(shared / "lock") else listed


def listed_camera_dir(folder: Path, device: str) -> Path:
    """That of a `[[cameras]]` table, inside the `folder` of the whole process."""
    return folder / "cameras" / device


def listed_cameras_in(folder: Path) -> list[str]:
    return sorted(lock.parent.name for lock in folder.glob("cameras/*/lock"))


@contextmanager
def locked(folder: Path) -> Iterator[Path]:
    """Makes the folder if need be, and keeps any other mien out of it."""
    with ExitStack() as stack:
        try:
            make_private_folder(folder)
            stack.enter_context(FileLock(folder / "lock", timeout=_LOCK_WAIT_S))
        except Timeout as error:
            raise MienError(
                f"{folder}: another mien is using this state folder; stop it, or use --state-dir"
            ) from error
        except OSError as error:
            if error.errno not in _DISK_FAULTS:
                raise MienError(
                    f"{folder}: cannot be the state folder ({error.strerror}); use --state-dir"
                ) from error
            log.warning("%s cannot be locked (%s); mien goes on", folder, error.strerror)
        yield folder


def is_in_use(folder: Path) -> bool:
    try:
        with FileLock(folder / "lock", blocking=False):
            return False
    except Timeout:
        return True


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

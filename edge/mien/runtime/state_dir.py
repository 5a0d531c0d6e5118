"""Finding and locking the folder where a device keeps what must outlive a restart."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mien.common.errors import MienError
from mien.common.files import make_private_folder

log = logging.getLogger(__name__)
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

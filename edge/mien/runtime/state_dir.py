"""The folder where a device keeps what must outlive a restart."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mien.common.errors import MienError
from mien.common.files import sync_folder
from mien.common.outage import Outage

log = logging.getLogger(__name__)
# A worn card turns read-only. That is no reason to stop watching.
_DISK_FAULTS = {errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EIO}


def default_state_dir(device: str) -> Path:
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "mien" / device


@contextmanager
def locked(folder: Path) -> Iterator[Path]:
    with ExitStack() as stack:
        try:
            # Past alerts are personal data.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "lock", blocking=False))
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


class Pause:
    """Whether the device is paused. It is kept as an empty file, which fits on a full disk."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "paused"
        self.on = os.path.exists(self.path)
        self._outage = Outage(str(self.path))

    @property
    def fault(self) -> str | None:
        return self._outage.fault and f"the pause {self._outage.fault}"

    def save(self) -> None:
        try:
            if self.on != self.path.exists():
                (self.path.touch if self.on else self.path.unlink)()
                sync_folder(self.path.parent)
        except OSError as error:
            self._outage.failed(f"cannot be saved ({error.strerror}); a restart would undo it")
        else:
            if self._outage.fault:
                self._outage.works("is saved")

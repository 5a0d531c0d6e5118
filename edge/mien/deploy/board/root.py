"""Being the only one who changes the installation. Standard library only."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mien.common.errors import MienError
from mien.common.files import PRIVATE
from mien.deploy import layout


@contextmanager
def exclusive_root() -> Iterator[None]:
    """Raises MienError unless this is root on Linux, and no other update is running."""
    if sys.platform != "linux":
        raise MienError("this is a command for the device; run it there")
    import fcntl

    if os.geteuid() != 0:
        raise MienError("this changes the system; run it with sudo")
    os.umask(0o022)  # the service must be able to read its program
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a dropped SSH session must not end an update
    with open(os.open(layout.LOCK, os.O_WRONLY | os.O_CREAT, PRIVATE), "wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise MienError("another installation or update is running; wait for it") from error
        yield

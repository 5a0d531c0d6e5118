"""Raspberry Pi OS's first-boot wizard, which waits at the keyboard until a user is named.

Meanwhile the boot does not end, and its keyboard dialog holds debconf's lock, so that apt fails.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from mien.deploy.programs import run, succeeds

_UNIT = "userconfig.service"


def _is_due() -> bool:
    return succeeds("systemctl", "is-enabled", _UNIT)


def cancel(user: str) -> None:
    """End it for good, with `user` as the board's first one."""
    if _is_due():
        succeeds("cancel-rename", user)
        succeeds("systemctl", "disable", "--now", _UNIT)


@contextmanager
def paused() -> Iterator[None]:
    """It comes back afterwards: on a board with no SSH key, it is the owner's only way in."""
    if not _is_due():
        yield
        return
    run("systemctl", "stop", _UNIT)
    try:
        yield
    finally:
        succeeds("systemctl", "start", "--no-block", _UNIT)

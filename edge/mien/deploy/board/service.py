"""mien's systemd service, seen from outside."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from mien.common.errors import MienError
from mien.deploy.layout import TRIAL, UNIT
from mien.deploy.programs import run, succeeds
from mien.runtime.supervisor import Condition

log = logging.getLogger(__name__)
STEADY_S = 35.0  # past the unit's watchdog, so that a loop which stands still is caught
COME_UP_WITHIN_S = 90.0
SEE_LOG = "see `journalctl -u mien`"


def has_systemd() -> bool:
    """Not so in a chroot, where the service can only be enabled."""
    return Path("/run/systemd/system").is_dir()


def _property(name: str) -> str:
    if not has_systemd():
        return ""
    return run("systemctl", "show", "--value", f"--property={name}", UNIT.name).strip()


def condition() -> Condition | None:
    """None unless the service is running."""
    return Condition.parse(_property("StatusText")) if _property("SubState") == "running" else None


def restart_unless_stopped() -> None:
    if has_systemd():
        succeeds("systemctl", "try-restart", UNIT.name)


def wait_for(is_reached: Callable[[], object], within_s: float) -> bool:
    deadline_s = time.monotonic() + within_s
    while not (reached := is_reached()) and time.monotonic() < deadline_s:
        time.sleep(1)
    return bool(reached)


def try_out(release: Path, accept: Callable[[], None]) -> None:
    """Run the service from `release`, and call `accept` if it does as well as the last one did.

    The unit removes the file TRIAL whenever mien ends. So if the release fails, systemd goes back
    to the current one by itself, even if this process is gone.
    """
    before, was_stopped = condition(), _property("ActiveState") == "inactive"
    needed = before.working if before else set()

    def is_decided() -> bool:
        return not TRIAL.exists() or ((now := condition()) is not None and now.working >= needed)

    log.info("trying it as the service, for at least %.0f s", STEADY_S)
    accepted = False
    try:
        run("systemctl", "stop", UNIT.name)
        TRIAL.write_text(f"MIEN_RELEASE={release}\n")
        if succeeds("systemctl", "start", UNIT.name):
            wait_for(lambda: not TRIAL.exists(), STEADY_S)
        if not wait_for(is_decided, COME_UP_WITHIN_S - STEADY_S):
            raise MienError(f"the update does worse ({condition()}); the last good one is back")
        if not TRIAL.exists():
            raise MienError(f"the update did not stay up ({SEE_LOG}); the last good one is back")
        accept()
        accepted = True
    finally:
        TRIAL.unlink(missing_ok=True)
        if was_stopped or not accepted:
            succeeds("systemctl", "stop" if was_stopped else "restart", UNIT.name)

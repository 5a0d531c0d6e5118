"""mien's systemd service, seen from outside."""

import logging
from collections.abc import Callable
from pathlib import Path

from mien.common.errors import MienError
from mien.common.files import PUBLIC, write_if_changed
from mien.common.waiting import wait_for
from mien.deploy import layout
from mien.deploy.programs import run, succeeds
from mien.runtime.supervisor import Condition

log = logging.getLogger(__name__)

NAME = layout.UNIT.name
STEADY_S = 35.0  # past the unit's watchdog, so that a loop which stands still is caught
COME_UP_WITHIN_S = 90.0
SEE_LOG = "see `journalctl -u mien`"


def has_systemd() -> bool:
    """Not so in a chroot, where the service can only be enabled."""
    return Path("/run/systemd/system").is_dir()


def _property(name: str) -> str:
    if not has_systemd():
        return ""
    return run("systemctl", "show", "--value", f"--property={name}", NAME).strip()


def condition() -> Condition | None:
    """How its camera and its broker are. None unless the service is running."""
    if _property("SubState") != "running":
        return None
    return Condition.parse(_property("StatusText"))


def fails_to_start() -> bool:
    """Ask it once a start has returned. A service that failed is then waiting for its next try."""
    return _property("ActiveState") in ("activating", "failed")


def working_parts() -> set[str]:
    """Those of "camera" and "broker" that work."""
    now = condition()
    return now.working if now else set()


def write_unit() -> None:
    changed = write_if_changed(layout.UNIT, layout.firmware_bytes(NAME), PUBLIC)
    if changed and has_systemd():
        run("systemctl", "daemon-reload")


def restart_unless_stopped() -> None:
    if has_systemd():
        succeeds("systemctl", "try-restart", NAME)


def try_out(release: Path, accept: Callable[[], None]) -> None:
    """Run the service from `release`, and call `accept` if it does as well as the last one did.

    The unit removes the file TRIAL whenever mien ends. So if the release fails, systemd goes back
    to the current one by itself, even if this process is gone.
    """
    worked_before = working_parts()
    was_stopped = _property("ActiveState") == "inactive"
    log.info("trying it as the service, for at least %.0f s", STEADY_S)
    accepted = False
    try:
        _run_trial(release, worked_before)
        accept()
        accepted = True
    finally:
        layout.TRIAL.unlink(missing_ok=True)
        if was_stopped:
            succeeds("systemctl", "stop", NAME)
        elif not accepted:
            succeeds("systemctl", "restart", NAME)


def _run_trial(release: Path, must_work: set[str]) -> None:
    """Raises MienError if the release fails."""

    def has_ended() -> bool:
        return not layout.TRIAL.exists()

    def does_as_well() -> bool:
        now = condition()
        return now is not None and now.working >= must_work

    run("systemctl", "stop", NAME)
    layout.TRIAL.write_text(f"MIEN_RELEASE={release}\n")
    if succeeds("systemctl", "start", NAME):
        wait_for(has_ended, STEADY_S)
    if not wait_for(lambda: has_ended() or does_as_well(), COME_UP_WITHIN_S - STEADY_S):
        raise MienError(f"the update does worse ({condition()}); the last good one is back")
    if has_ended():
        raise MienError(f"the update did not stay up ({SEE_LOG}); the last good one is back")

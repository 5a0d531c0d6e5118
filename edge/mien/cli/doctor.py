"""`mien doctor`: a line for each check, with the remedy where it fails."""

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from mien.cli.options import add_device_settings
from mien.cli.settings import settings_from
from mien.common.address import without_credentials
from mien.common.errors import MienError
from mien.common.text import printable
from mien.deploy import layout
from mien.deploy.board import doctor, service
from mien.deploy.board.self_test import self_test
from mien.runtime.config import Config
from mien.runtime.names import default_device_name
from mien.runtime.state_dir import Pause, default_state_dir
from mien.runtime.supervisor import Condition

Check = Callable[[], str]


def add_arguments(parser: ArgumentParser) -> None:
    add_device_settings(parser)


def main(options: Namespace) -> int:
    logging.getLogger("mien.common.outage").setLevel(logging.ERROR)  # the checks say the same
    if options.config is None and layout.UNIT.exists():
        checks = _checks_of_the_service(options)
    else:
        checks = _checks(settings_from(options), camera_holder=None)
    passed = [_report(name, check) for name, check in checks.items()]
    return 0 if all(passed) else 1


def _checks_of_the_service(options: Namespace) -> dict[str, Check]:
    if not os.access(layout.SETTINGS, os.R_OK):
        raise MienError(f"{layout.CONFIG} holds passwords, so use `sudo mien doctor`")
    options.config = layout.CONFIG
    options.bundle = options.bundle or layout.CURRENT_BUNDLE
    options.state_dir = options.state_dir or layout.STATE
    camera_holder = service.condition() if options.source is None else None
    return {"service": doctor.check_service, **_checks(settings_from(options), camera_holder)}


def _checks(config: Config, camera_holder: Condition | None) -> dict[str, Check]:
    device = config.device or default_device_name()
    state_dir = config.state_dir or default_state_dir(device)
    return {
        "camera": lambda: doctor.check_camera(config, camera_holder, paused=Pause(state_dir).on),
        "bundle": lambda: f"{self_test(config.bundle)}, passes the self-test",
        "broker": lambda: doctor.check_broker(config.mqtt, device),
        "clock": doctor.check_clock,
        "disk": lambda: doctor.check_disk(state_dir),
        "throttling": doctor.check_throttling,
    }


def _report(name: str, check: Check) -> bool:
    """Prints the check's line, and returns whether it passed."""
    try:
        words = check()
    except (MienError, OSError) as error:
        _print_line("FAULT", name, str(error))
        return False
    _print_line("ok", name, words)
    return True


def _print_line(verdict: str, name: str, words: str) -> None:
    print(f"{verdict:5}  {name:10}  {printable(without_credentials(words))}", flush=True)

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
from mien.deploy.board.releases import BUNDLE
from mien.deploy.board.self_test import self_test
from mien.runtime.names import default_device_name
from mien.runtime.state_dir import Pause, default_state_dir


def _check_service() -> str:
    if not (condition := service.condition()):
        raise MienError(f"is not running; {service.SEE_LOG}, then `sudo systemctl start mien`")
    return f"is running: {condition}"


def add_arguments(parser: ArgumentParser) -> None:
    add_device_settings(parser)


def main(options: Namespace) -> int:
    logging.getLogger("mien.common.outage").setLevel(logging.ERROR)  # the checks say the same
    of_service = options.config is None and layout.UNIT.exists()
    if of_service:
        if not os.access(layout.SETTINGS, os.R_OK):
            raise MienError(f"{layout.CONFIG} holds passwords, so use `sudo mien doctor`")
        options.config = layout.CONFIG
    config = settings_from(options)
    device = config.device or default_device_name()
    bundle = config.bundle or (layout.HOME / "current" / BUNDLE if of_service else None)
    folder = config.state_dir or (layout.STATE if of_service else default_state_dir(device))
    holder = service.condition() if of_service and options.source is None else None
    checks: dict[str, Callable[[], str]] = {
        **({"service": _check_service} if of_service else {}),
        "camera": lambda: doctor.check_camera(config, holder, Pause(folder).on),
        "bundle": lambda: f"{self_test(bundle)}, passes the self-test",
        "broker": lambda: doctor.check_broker(config.mqtt, device),
        "clock": doctor.check_clock,
        "disk": lambda: doctor.check_disk(folder),
        "throttling": doctor.check_throttling,
    }
    faults = 0
    for name, check in checks.items():
        try:
            verdict, words = "ok", check()
        except (MienError, OSError) as error:
            verdict, words, faults = "FAULT", str(error), faults + 1
        print(f"{verdict:5}  {name:10}  {printable(without_credentials(words))}", flush=True)
    return 1 if faults else 0

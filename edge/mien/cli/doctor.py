"""`mien doctor`: a line for each check, with the remedy where it fails."""

import logging
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import partial

from mien.cli.options import add_device_settings
from mien.cli.settings import means_the_service, service_settings, settings_from
from mien.common.address import without_credentials
from mien.common.errors import MienError
from mien.common.text import printable
from mien.deploy.board import aiming, doctor, service
from mien.runtime.config import Config
from mien.runtime.pause import Pause
from mien.runtime.supervisor import Condition

log = logging.getLogger(__name__)
DEFAULT_LOOK_S = 5
LONGEST_LOOK_S = 600


def add_arguments(parser: ArgumentParser) -> None:
    add_device_settings(parser)
    parser.add_argument(
        "--seconds",
        type=_seconds,
        default=DEFAULT_LOOK_S,
        help=f"how long to look for a face, or 0 not to (default: {DEFAULT_LOOK_S})",
    )


def _seconds(text: str) -> int:
    if not (text.isdecimal() and int(text) <= LONGEST_LOOK_S):
        raise ArgumentTypeError(f"want a whole number from 0 to {LONGEST_LOOK_S}")
    return int(text)


class _Report:
    def __init__(self) -> None:
        self.has_fault = False

    def check(self, name: str, check: Callable[[], str]) -> bool:
        """Prints the check's lines, and returns whether it passed."""
        try:
            words = check()
        except (MienError, OSError) as error:
            self.has_fault = True
            _print_lines("FAULT", name, str(error))
            return False
        _print_lines("ok", name, words)
        return True


def main(options: Namespace) -> int:
    logging.getLogger("mien.common.outage").setLevel(logging.ERROR)  # the checks say the same
    is_about_service = means_the_service(options)
    config = service_settings(options, "doctor") if is_about_service else settings_from(options)
    # A running service holds its cameras, so it is asked about them.
    uses_cameras_of_service = is_about_service and options.source is None
    holder = service.condition() if uses_cameras_of_service else None

    report = _Report()
    if is_about_service:
        report.check("service", doctor.check_service)
    devices = config.devices()
    for device in devices:
        label = f"{device.name}: " if len(devices) > 1 else ""
        _check_sight(report, device, holder, options.seconds, label)
    report.check("bundle", lambda: doctor.check_bundle(config))
    names = [device.name for device in devices]
    report.check("broker", lambda: doctor.check_broker(config.mqtt, names))
    report.check("clock", doctor.check_clock)
    report.check("disk", lambda: doctor.check_disk(devices[0].state_folder))
    report.check("throttling", doctor.check_throttling)
    return int(report.has_fault)


def _check_sight(
    report: _Report, device: Config, holder: Condition | None, look_s: int, label: str
) -> None:
    is_paused = Pause(device.state_folder).on
    check_camera = partial(doctor.check_camera, device, holder, paused=is_paused)
    gives_pictures = report.check("camera", partial(_labelled, label, check_camera))
    if not (gives_pictures and look_s) or is_paused:
        return
    if holder:
        check_face = partial(doctor.check_face_of_service, device)
    else:
        check_face = partial(aiming.check_face, device, look_s)
        if sys.stderr.isatty():
            log.info("looking for %d s; be where people will be, and look where they will", look_s)
    report.check("face", partial(_labelled, label, check_face))


def _labelled(label: str, check: Callable[[], str]) -> str:
    try:
        return label + check()
    except MienError as error:
        raise MienError(f"{label}{error}") from error


def _print_lines(verdict: str, name: str, words: str) -> None:
    heading = f"{verdict:5}  {name:10}"
    for line in without_credentials(words).split("\n"):
        print(f"{heading}  {printable(line)}", flush=True)
        heading = " " * len(heading)

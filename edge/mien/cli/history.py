"""`mien history`: print, export or erase what a device has recorded."""

import csv
import logging
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from mien.cli.history_choice import chosen_by
from mien.cli.options import add_broker, add_config, path
from mien.cli.owner import as_owner_of
from mien.common.clock import local_now, midnight_s
from mien.common.errors import MienError
from mien.common.text import counted
from mien.history import report
from mien.history.config import MAX_KEEP_DAYS
from mien.history.database import Database
from mien.history.days import days
from mien.learning.correction_files import CorrectionFolder
from mien.mqtt.forget import forget_past
from mien.runtime.config import Config
from mien.runtime.erasing import erase_unused_folder
from mien.runtime.requests import FileRequest
from mien.runtime.state_dir import is_in_use, locked

log = logging.getLogger(__name__)
SAVE_WITHIN_S = 3.0
ERASE_WITHIN_S = 20.0


def add_arguments(parser: ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--device", metavar="NAME", help="the name that it runs under")
    parser.add_argument("--state-dir", type=path, metavar="FOLDER", help="as given to `mien run`")
    parser.add_argument("--days", type=_days, metavar="N", help="only the last N; 1 is today")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--csv", choices=["alerts", "minutes"], help="write this table instead")
    action.add_argument("--erase", action="store_true", help="erase all of it, also on the broker")
    add_broker(parser)


def _days(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_KEEP_DAYS):
        raise ArgumentTypeError(f"want 1 to {MAX_KEEP_DAYS}")
    return int(text)


def main(options: Namespace) -> int:
    if options.erase and options.days:
        raise MienError("--erase erases every day; leave --days out")
    config, folder, left_out = chosen_by(options)
    if options.erase:
        _erase(config, folder)
    else:
        _show(config, folder, options)
    for option in left_out:
        log.warning("this leaves out another camera's history; for that, give %s", option)
    return 0


def _show(config: Config, folder: Path, options: Namespace) -> None:
    zone = config.timezone
    from_s = 0.0
    if options.days:
        from_s = midnight_s(local_now(zone) - timedelta(days=options.days - 1), zone)
    _have_newest_saved(config, folder)
    database = Database(folder)
    if database.first_time_s(from_s) is None:
        cause = "a video file leaves none" if config.history.enabled else "history.enabled is false"
        log.info("%s holds no camera's history of that time; %s", folder, cause)

    found = days(database, from_s, zone)
    verdicts = CorrectionFolder(folder).verdicts()
    table = csv.writer(sys.stdout, lineterminator="\n")
    match options.csv:
        case "minutes":
            table.writerows(report.minute_rows(found, zone))
        case "alerts":
            table.writerows(report.alert_rows(found, zone, verdicts))
        case _:
            for line in report.lines(found, zone, verdicts):
                print(line)


def _have_newest_saved(config: Config, folder: Path) -> None:
    # A folder that cannot be written, such as a backup or a worn card, can still be read.
    with suppress(OSError), as_owner_of(folder):
        is_recording = config.history.enabled and is_in_use(folder)
        if is_recording and not FileRequest(folder, "save").ask(SAVE_WITHIN_S):
            log.warning("the running device does not answer, so its last minutes are missing")


def _erase(config: Config, folder: Path) -> None:
    with as_owner_of(folder):
        is_running = is_in_use(folder)
        if is_running:
            _have_device_erase(folder)
        else:
            _erase_folder(folder)
    if config.mqtt.broker:
        # A device that runs may have lost its broker, or have been started without one.
        forget_past(config.mqtt, config.name, unless_online=is_running)
        log.info("%s holds no more events of %s", config.mqtt.broker, config.name)
    elif not is_running:
        log.warning("if it used a broker, add --broker or --config: that keeps the last events")


def _erase_folder(folder: Path) -> None:
    with locked(folder):
        owed = erase_unused_folder(folder)
    log.info("the history in %s is erased", folder)
    if owed:
        log.warning("%s stay until the next run has sent them", counted(owed, "undelivered event"))


def _have_device_erase(folder: Path) -> None:
    if not FileRequest(folder, "erase").ask(ERASE_WITHIN_S):
        raise MienError(f"{folder}: the device that runs there has not erased it; see its log")
    log.info("the device that runs in %s has erased its history", folder)

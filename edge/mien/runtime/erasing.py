"""Erasing what a device has recorded about people, from another process or from within."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from mien.common.commands import Answer, Command, CommandQueue
from mien.common.control import DeviceStatus
from mien.common.errors import MienError
from mien.common.files import PRIVATE
from mien.history.database import Database
from mien.mqtt.outbox import Outboxes
from mien.runtime.sink import Sink

log = logging.getLogger(__name__)
# An empty file, which fits on a full disk. A running device removes it once it has erased.
REQUEST_NAME = "erase"
ERASE_WITHIN_S = 20.0
_LOOK_EVERY_S = 0.1


def erase_unused_folder(folder: Path) -> int:
    """The caller holds its lock. Returns how many events stay, since a subscriber is owed them."""
    Database(folder).erase()
    return sum(_erase_unused_outboxes(folder, for_broker=kind) for kind in (True, False))


def _erase_unused_outboxes(folder: Path, *, for_broker: bool) -> int:
    outboxes = Outboxes.of(folder, for_broker=for_broker)
    for outbox in outboxes:
        outbox.end_open_events()
    outboxes.erase()
    return outboxes.waiting


def have_device_erase(folder: Path) -> None:
    """For a folder that a running device has locked."""
    request = folder / REQUEST_NAME
    request.touch(PRIVATE)
    deadline_s = time.monotonic() + ERASE_WITHIN_S
    while request.exists():
        if time.monotonic() >= deadline_s:
            request.unlink(missing_ok=True)
            raise MienError(f"{folder}: the mien that runs there has not erased it; see its log")
        time.sleep(_LOOK_EVERY_S)


class Eraser(Sink):
    """Passes another process's request on, and erases what runs with other settings have left."""

    def __init__(self, folder: Path, commands: CommandQueue, *, has_broker: bool) -> None:
        self._folder = folder
        self._request = folder / REQUEST_NAME
        self._commands = commands
        self._has_broker = has_broker
        self._was_requested = False

    def on_status(self, status: DeviceStatus) -> None:
        is_requested = os.path.exists(self._request)
        if is_requested and not self._was_requested:
            self._commands.put(Command("erase")).add_done_callback(self._confirm)
        self._was_requested = is_requested

    def on_erase(self) -> None:
        Database(self._folder).erase()
        _erase_unused_outboxes(self._folder, for_broker=not self._has_broker)

    def _confirm(self, answer: Answer) -> None:
        if error := answer.exception():
            log.error("%s", error)
            return
        with suppress(OSError):
            self._request.unlink()
        self._was_requested = os.path.exists(self._request)

"""Erasing what a device has recorded about people, from another process or from within."""

import logging
from pathlib import Path

from mien.common.commands import Answer, Command, CommandQueue
from mien.common.control import DeviceStatus
from mien.history.database import Database
from mien.learning.correction_files import CorrectionFolder
from mien.mqtt.outbox import Outboxes
from mien.runtime.requests import FileRequest
from mien.runtime.sink import Sink

log = logging.getLogger(__name__)


def erase_unused_folder(folder: Path) -> int:
    """The caller holds its lock. Returns how many events stay, since a subscriber is owed them."""
    Database(folder).erase()
    CorrectionFolder(folder).erase()
    owed_to_broker = _erase_unused_outboxes(folder, for_broker=True)
    not_printed = _erase_unused_outboxes(folder, for_broker=False)
    return owed_to_broker + not_printed


def _erase_unused_outboxes(folder: Path, *, for_broker: bool) -> int:
    outboxes = Outboxes.of(folder, for_broker=for_broker)
    for outbox in outboxes:
        outbox.end_open_events()
    outboxes.erase()
    return outboxes.waiting


class Eraser(Sink):
    """Passes another process's request on, and erases what runs with other settings have left."""

    def __init__(self, folder: Path, commands: CommandQueue, *, has_broker: bool) -> None:
        self._folder = folder
        self._request = FileRequest(folder, "erase")
        self._commands = commands
        self._has_broker = has_broker

    def on_status(self, status: DeviceStatus) -> None:
        if self._request.is_new():
            self._commands.put(Command("erase")).add_done_callback(self._confirm)

    def on_erase(self) -> None:
        Database(self._folder).erase()
        _erase_unused_outboxes(self._folder, for_broker=not self._has_broker)

    def _confirm(self, answer: Answer) -> None:
        if error := answer.exception():
            log.error("%s", error)
        else:
            self._request.confirm()

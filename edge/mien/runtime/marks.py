"""Joins "that was wrong" and "that was right" to the loop: as commands, and as a sink."""

from collections.abc import Sequence
from typing import NamedTuple

from mien.analysis.records.events import Event
from mien.common.commands import Command
from mien.common.control import DeviceStatus
from mien.common.errors import MienError
from mien.learning.corrections import Corrections
from mien.mqtt.outbox import Outbox
from mien.mqtt.payloads import EventPayload
from mien.runtime.sink import Sink


class Marked(NamedTuple):
    """`events` has the end of an open alert that was marked wrong."""

    confirmation: str
    events: Sequence[Event] = ()


class Marks(Sink):
    def __init__(self, corrections: Corrections, outbox: Outbox[EventPayload]) -> None:
        self._corrections = corrections
        self._outbox = outbox

    def obey(self, command: Command) -> Marked:
        """Takes `wrong`, `right` and `undo`."""
        alert_id = command.argument.lower() or self._last_sent_id()
        if alert_id is None:
            raise MienError(f"{command.name}: no alert has been sent yet")
        match command.name:
            case "wrong" | "right" as verdict:
                events = self._corrections.mark(alert_id, verdict)
                return Marked(f"alert {alert_id} is marked {verdict}", events)
            case _:
                self._corrections.undo(alert_id)
                return Marked(f"alert {alert_id} is no longer marked")

    def disk_fault(self) -> str | None:
        return self._corrections.fault

    def on_events(self, events: Sequence[Event]) -> None:
        self._corrections.keep(events)

    def on_erase(self) -> None:
        self._corrections.erase()

    def on_status(self, status: DeviceStatus) -> None:
        self._corrections.keep_up()

    def _last_sent_id(self) -> str | None:
        """Whoever gives no id means the alert that they were told of, and never a muted one."""
        starts = [event for event in self._outbox.view().recent if event.event == "start"]
        return starts[-1].id if starts else None

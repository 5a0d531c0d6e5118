"""The sinks that take events to the outbox, from where they go to a broker or to the terminal."""

import time
from collections.abc import Sequence

from mien.analysis.records.events import Event
from mien.common.control import DeviceStatus
from mien.common.text import to_json
from mien.mqtt.outbox import Outbox
from mien.mqtt.payloads import EventPayload
from mien.runtime.sink import Sink
from mien.runtime.state_dir import RETRY_DISK_EVERY_S


class AlertRecorder(Sink):
    """It begins by ending each alert that an earlier run left open."""

    def __init__(self, outbox: Outbox, device: str, *, live: bool) -> None:
        self._outbox = outbox
        self._device = device
        self._live = live
        self._retry_at_s = 0.0
        if left_open := outbox.view().open:
            outbox.add(start.ended_by_restart() for start in left_open)

    def on_events(self, events: Sequence[Event]) -> None:
        self._outbox.add(
            EventPayload.happening_now(event, self._device, live=self._live) for event in events
        )

    def on_status(self, status: DeviceStatus) -> None:
        if self._outbox.fault and time.monotonic() >= self._retry_at_s:
            self._retry_at_s = time.monotonic() + RETRY_DISK_EVERY_S
            self._outbox.save()


class AlertPrinter(Sink):
    """Stands in for a broker: each event of the outbox becomes a line on standard output."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox

    def on_status(self, status: DeviceStatus) -> None:
        while event := self._outbox.next_to_send():
            print(to_json(event.as_dict()), flush=True)
            self._outbox.delivered(event)

"""The sinks that take events to the outboxes, from where they go to a broker or to the terminal."""

import time
from collections.abc import Sequence

from mien.analysis.records.events import Event
from mien.analysis.records.rule_events import RuleEvent
from mien.common.control import DeviceStatus
from mien.common.text import to_json
from mien.mqtt.outbox import EventT, Outbox, Outboxes
from mien.mqtt.payloads import EventPayload, RulePayload
from mien.runtime.muting import Gates
from mien.runtime.saver import RETRY_DISK_EVERY_S
from mien.runtime.sink import Sink


class AlertRecorder(Sink):
    """It begins by ending each alert and rule that an earlier run left open."""

    def __init__(self, outboxes: Outboxes, device: str, gates: Gates, *, live: bool) -> None:
        self._outboxes = outboxes
        self._device = device
        self._live = live
        self._gates = gates
        self._retry_at_s = 0.0
        for outbox in outboxes:
            outbox.end_open_events()

    def disk_fault(self) -> str | None:
        return self._outboxes.alerts.fault or self._outboxes.rules.fault

    def on_events(self, events: Sequence[Event]) -> None:
        self._add_alerts(self._gates.alerts.let_through(events))

    def on_rule_events(self, events: Sequence[RuleEvent]) -> None:
        self._add_rules(self._gates.rules.let_through(events))

    def on_erase(self) -> None:
        self._outboxes.erase()

    def on_status(self, status: DeviceStatus) -> None:
        self._add_alerts(self._gates.alerts.release())
        self._add_rules(self._gates.rules.release())
        if self.disk_fault() and time.monotonic() >= self._retry_at_s:
            self._retry_at_s = time.monotonic() + RETRY_DISK_EVERY_S
            for outbox in self._outboxes:
                if outbox.fault:
                    outbox.save()

    def _add_alerts(self, events: Sequence[Event]) -> None:
        if events:
            self._outboxes.alerts.add(
                EventPayload.happening_now(event, self._device, live=self._live) for event in events
            )

    def _add_rules(self, events: Sequence[RuleEvent]) -> None:
        if events:
            self._outboxes.rules.add(
                RulePayload.happening_now(event, self._device, live=self._live) for event in events
            )


class AlertPrinter(Sink):
    """Stands in for a broker: each event of the outboxes becomes a line on standard output."""

    def __init__(self, outboxes: Outboxes) -> None:
        self._outboxes = outboxes

    def on_status(self, status: DeviceStatus) -> None:
        _print_waiting(self._outboxes.alerts)
        _print_waiting(self._outboxes.rules)


def _print_waiting(outbox: Outbox[EventT]) -> None:
    while event := outbox.next_to_send():
        # In one write, or the lines of two cameras could run together.
        print(f"{to_json(event.as_dict())}\n", end="", flush=True)
        outbox.delivered(event)

"""Sending the outboxes over one connection, each event just after the broker has answered.

An event's `delay_s` is fixed as it is written to the socket. If the broker had stalled by then,
the event would wait there, and arrive late with a delay that says it is fresh.
"""

from collections.abc import Callable
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessageInfo

from mien.common.text import to_json
from mien.mqtt.connection import is_confirmed
from mien.mqtt.outbox import EventT, Outbox, Outboxes
from mien.mqtt.topics import Topic, topic


class _InFlight(NamedTuple):
    message: MQTTMessageInfo
    mark_delivered: Callable[[], None]


class EventSender:
    def __init__(self, client: Client, device: str, outboxes: Outboxes) -> None:
        self._client = client
        self._device = device
        self._outboxes = outboxes
        self._in_flight: _InFlight | None = None
        self._awaits_answer = False
        client.on_unsubscribe = self._on_answer

    def work(self) -> None:
        if self._in_flight and is_confirmed(self._in_flight.message):
            self._in_flight.mark_delivered()
            self._send_next()
        elif self._outboxes.waiting and not (self._in_flight or self._awaits_answer):
            # A request that changes nothing, and that every broker must answer.
            self._client.unsubscribe(topic(self._device, "alerts"))
            self._awaits_answer = True

    def _on_answer(self, *_details: object) -> None:
        self._awaits_answer = False
        self._send_next()

    def _send_next(self) -> None:
        """No backlog of rules keeps an alert waiting."""
        alerts, rules = self._outboxes
        self._in_flight = self._send_oldest(alerts, "alerts") or self._send_oldest(rules, "rules")

    def _send_oldest(self, outbox: Outbox[EventT], name: Topic) -> _InFlight | None:
        event = outbox.next_to_send()
        if event is None:
            return None
        message = self._client.publish(topic(self._device, name), to_json(event.as_dict()), qos=1)
        return _InFlight(message, lambda: outbox.delivered(event))

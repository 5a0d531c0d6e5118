"""Where the loop's results go: to a broker, or with none to standard output."""

import threading
import time
from typing import Any, Protocol

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo

from mien.mqtt.home_assistant import discovery, discovery_topic
from mien.mqtt.inbox import Inbox
from mien.mqtt.link import POLL_S, Link, send_and_wait
from mien.mqtt.outbox import Outbox
from mien.mqtt.payloads import EventPayload, Topic, to_json, topic

# Older than this, a result no longer says what the camera sees.
STATE_FRESH_S = 2.0


class Output(Protocol):
    inbox: Inbox

    @property
    def fault(self) -> str | None:
        """Why nothing reaches a broker."""

    def post(self, name: Topic, payload: dict[str, object]) -> None:
        """The newest `summary`, `home`, `state` or `health`. Never waits."""

    def send_events(self) -> None:
        """The outbox has new events. Never waits for a network."""

    def close(self, wait_s: float, give_up: threading.Event) -> None: ...


class PrintedOutput:
    fault = "is not set"

    def __init__(self, outbox: Outbox, inbox: Inbox) -> None:
        self._outbox, self.inbox = outbox, inbox

    def post(self, name: Topic, payload: dict[str, object]) -> None:
        """Only events are printed."""

    def send_events(self) -> None:
        while event := self._outbox.next_to_send():
            print(to_json(event.as_dict()), flush=True)
            self._outbox.delivered(event)

    def close(self, wait_s: float, give_up: threading.Event) -> None:
        """Nothing is ever waiting."""


class MqttOutput:
    """Hands paho one event and one summary at a time, so order holds and nothing piles up there."""

    def __init__(
        self, link: Link, device: str, outbox: Outbox, inbox: Inbox, home_assistant: bool
    ) -> None:
        self._link, self._device, self._outbox = link, device, outbox
        self._home_assistant = home_assistant
        self._lock = threading.Lock()
        self._newest: dict[Topic, tuple[str, float]] = {}
        self._unsent: set[Topic] = set()
        self._event_in_flight: tuple[EventPayload, MQTTMessageInfo] | None = None
        self._summary_in_flight: MQTTMessageInfo | None = None
        self._closing, self._all_sent = False, threading.Event()
        self.inbox, self._unannounced = inbox, True
        link.start(self)

    @property
    def fault(self) -> str | None:
        return self._link.fault

    def post(self, name: Topic, payload: dict[str, object]) -> None:
        with self._lock:
            self._newest[name] = to_json(payload), time.monotonic()
            self._unsent.add(name)

    def send_events(self) -> None:
        """The link's thread finds them in the outbox."""

    def close(self, wait_s: float, give_up: threading.Event) -> None:
        self._closing = True
        deadline_s = time.monotonic() + wait_s
        while (
            not (self._all_sent.wait(POLL_S) or give_up.is_set()) and time.monotonic() < deadline_s
        ):
            pass
        self._link.close()

    def prepare(self, client: Client) -> None:
        client.will_set(topic(self._device, "status"), "offline", qos=1, retain=True)
        client.on_message = self._on_message

    def greet(self, client: Client) -> None:
        self._event_in_flight = self._summary_in_flight = None
        # First, so that whoever sees `online` may send a command.
        heard: dict[Topic, int] = {"cmd": 1, "status": 0, "health": 0}
        client.subscribe([(topic(self._device, name), qos) for name, qos in heard.items()])
        if self._home_assistant:
            announcement = to_json(discovery(self._device))
            client.publish(discovery_topic(self._device), announcement, qos=1, retain=True)
        self._unannounced = True

    def work(self, client: Client) -> None:
        closing = self._closing  # read first: whatever was posted before it is then seen below
        if self._unannounced:
            if self._home_assistant and "home" not in self._newest:
                return
            self._announce(client)
        self._send_next_event(client)
        if self._summary_in_flight and _confirmed(self._summary_in_flight):
            self._summary_in_flight = None
        if not self._summary_in_flight and (summary := self._take("summary")):
            self._summary_in_flight = client.publish(*summary, qos=1, retain=True)
        if not client.want_write():  # a stalled broker gets the newest later, not a backlog
            self._send_home(client)
            if state := self._take("state", STATE_FRESH_S):
                client.publish(*state)
            if health := self._take("health"):
                client.publish(*health, retain=True)
        if closing and not (self._event_in_flight or self._summary_in_flight):
            self._all_sent.set()

    def leave(self, client: Client) -> None:
        send_and_wait(client, topic(self._device, "status"), "offline")

    def _announce(self, client: Client) -> None:
        self._unannounced = False
        with self._lock:
            self._unsent = set(self._newest)
        self._send_home(client)  # first, or what an earlier run left there would count again
        client.publish(topic(self._device, "status"), "online", qos=1, retain=True)

    def _send_home(self, client: Client) -> None:
        if home := self._take("home"):
            client.publish(*home, retain=True)

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        if message.topic == topic(self._device, "cmd"):
            self.inbox.hear_command(bytes(message.payload), message.retain)
        elif message.topic == topic(self._device, "health"):
            self.inbox.hear_health(bytes(message.payload), message.retain)
        elif message.payload == b"offline" and not message.retain:
            # The late will of a broken connection, or a namesake that left.
            self._unannounced = True

    def _take(self, name: Topic, fresh_s: float = float("inf")) -> tuple[str, str] | None:
        with self._lock:
            if name not in self._unsent:
                return None
            self._unsent.remove(name)
            payload, posted_s = self._newest[name]
        fresh = time.monotonic() - posted_s <= fresh_s
        return (topic(self._device, name), payload) if fresh else None

    def _send_next_event(self, client: Client) -> None:
        if self._event_in_flight and _confirmed(self._event_in_flight[1]):
            self._outbox.delivered(self._event_in_flight[0])
            self._event_in_flight = None
        if not self._event_in_flight and (event := self._outbox.next_to_send()):
            sent = client.publish(topic(self._device, "alerts"), to_json(event.as_dict()), qos=1)
            self._event_in_flight = event, sent


def _confirmed(message: MQTTMessageInfo) -> bool:
    return not message.rc and message.is_published()  # which raises if the write had failed

"""Feeding a broker's messages to a Fleet."""

import logging
import math
import threading
import time
from collections.abc import Callable

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from mien.common.limits import MAX_WATCHED_DEVICES
from mien.common.outage import ThrottledLog
from mien.fleet.devices import Device, Fleet, News
from mien.mqtt.connection import POLL_S
from mien.mqtt.topics import OFFLINE, Topic, topic

log = logging.getLogger(__name__)
# Mosquitto queues 1,000 messages of QoS 1 for a client, which a fleet's retained ones would fill.
_QOS: dict[Topic, int] = {"alerts": 1, "status": 0, "summary": 0, "health": 0}


class Subscriber:
    """A LinkUser. It calls `tell` on the link's thread."""

    def __init__(self, tell: Callable[[News], None]) -> None:
        self.subscribed = threading.Event()
        self.device_left = threading.Event()
        self._tell = tell
        self._fleet = Fleet()
        self._lock = threading.Lock()
        self._log = ThrottledLog()
        self._recovered_at_s = 0.0

    def devices(self) -> list[Device]:
        with self._lock:
            return self._fleet.snapshot()

    def prepare(self, client: Client) -> None:
        client.on_message = self._on_message
        client.on_subscribe = self._on_subscribe
        with self._lock:
            unheard = self._fleet.lose_touch()
        for news in unheard:
            self._tell(news)

    def greet(self, client: Client) -> None:
        client.subscribe([(topic("+", name), qos) for name, qos in _QOS.items()])

    def work(self, client: Client) -> None:
        now_s = time.monotonic()
        if now_s - self._recovered_at_s < POLL_S:  # not after each message of a burst
            return
        self._recovered_at_s = now_s
        self._recover(now_s)
        if self._fleet.overflowed:
            self._log.warn(f"more than {MAX_WATCHED_DEVICES} devices; the rest are left out")

    def leave(self, client: Client) -> None:
        self._recover(math.inf)

    def _recover(self, now_s: float) -> None:
        with self._lock:
            recovered = self._fleet.recover(now_s)
        for news in recovered:
            self._tell(news)

    def _on_subscribe(
        self, _client: Client, _user: object, _id: int, answers: list[ReasonCode], _more: object
    ) -> None:
        if any(answer.is_failure for answer in answers):
            log.warning("the broker refuses a subscription; let this user read mien/#")
        self.subscribed.set()

    def _on_message(self, _client: Client, _user: object, message: MQTTMessage) -> None:
        _root, device, name = message.topic.split("/")
        with self._lock:
            heard = self._fleet.hear(device, name, bytes(message.payload), time.monotonic())
        for news in heard:
            self._tell(news)
            if news.what == OFFLINE.decode():
                self.device_left.set()

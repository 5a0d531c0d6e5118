"""A connection to a broker, on a thread of its own, that comes back by itself."""

import threading
from typing import Protocol

from paho.mqtt.client import Client

from mien.common.outage import Outage
from mien.mqtt.config import MqttConfig
from mien.mqtt.connection import ANSWER_WITHIN_S as ANSWER_WITHIN_S  # TEMPORARY
from mien.mqtt.connection import POLL_S as POLL_S  # TEMPORARY
from mien.mqtt.connection import BrokerError, Connector, close_socket, disconnect, explain, pump

CLOSE_WITHIN_S = 2.0
NOT_YET = "has not answered yet"


class LinkUser(Protocol):
    """What publishes or listens over a link. Every method is called on the link's thread."""

    def prepare(self, client: Client) -> None:
        """Before each connection: the place for a will and for callbacks."""

    def greet(self, client: Client) -> None:
        """Once the broker has accepted the connection."""

    def work(self, client: Client) -> None:
        """After each packet, and many times a second while there is none."""

    def leave(self, client: Client) -> None:
        """Before a clean disconnect, which sends no will."""


class Link:
    """Each connection gets a new paho client, so that nothing stale waits inside the library."""

    def __init__(self, config: MqttConfig, client_id: str) -> None:
        self._connector = Connector(config)
        self._client_id = client_id
        self._outage = Outage(f"broker {config.broker}", fault=NOT_YET)
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def fault(self) -> str | None:
        return self._outage.fault

    def start(self, user: LinkUser) -> None:
        self._thread = threading.Thread(target=self._run, args=[user], name="mqtt", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(CLOSE_WITHIN_S)

    def _run(self, user: LinkUser) -> None:
        while not self._stop.is_set():
            try:
                self._connect_and_serve(user)
            except Exception as error:  # even after a malformed packet, this thread must live
                wait_s = self._outage.failed(explain(error))
                self._stop.wait(wait_s)

    def _connect_and_serve(self, user: LinkUser) -> None:
        client = self._connector.new_client(self._client_id)
        try:
            user.prepare(client)
            self._connector.connect(client)
            self._outage.works("is connected")
            self._serve(client, user)
        finally:
            close_socket(client)

    def _serve(self, client: Client, user: LinkUser) -> None:
        user.greet(client)
        while not self._stop.is_set():
            user.work(client)
            if not pump(client):
                raise BrokerError("hung up; it stopped, or the link broke")
        user.leave(client)
        disconnect(client)

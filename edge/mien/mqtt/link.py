"""A connection to a broker, on a thread of its own, that comes back by itself."""

import select
import socket
import ssl
import threading
from contextlib import suppress
from typing import Protocol

from paho.mqtt.client import Client

from mien.common.outage import Outage
from mien.mqtt.config import MqttConfig
from mien.mqtt.connection import BrokerError, Connector, close_socket, disconnect, explain, pump

CLOSE_WITHIN_S = 2.0
# The thread sleeps until there is work: polling would cost a tenth of what the analysis does.
LONGEST_SLEEP_S = 1.0


class LinkUser(Protocol):
    """What publishes or listens over a link. Every method is called on the link's thread."""

    def prepare(self, client: Client) -> None:
        """Before each connection: the place for a will and for callbacks."""

    def greet(self, client: Client) -> None:
        """Once the broker has accepted the connection."""

    def work(self, client: Client) -> None:
        """After each packet, after `wake`, and otherwise once a second."""

    def leave(self, client: Client) -> None:
        """Before a clean disconnect, which sends no will."""


class _Wakeup:
    """A pair of sockets, with which one thread ends another's wait for the network."""

    def __init__(self) -> None:
        self._writer, self._reader = socket.socketpair()
        self._writer.setblocking(False)

    def wake(self) -> None:
        with suppress(OSError):  # full, so a wake-up is waiting already
            self._writer.send(b"!")

    def wait_for_io(self, client: Client) -> None:
        """Until `wake` is called, or the client can read or write."""
        connection = client.socket()
        has_decrypted_bytes = isinstance(connection, ssl.SSLSocket) and connection.pending()
        if connection is None or has_decrypted_bytes:
            return
        to_write = [connection] if client.want_write() else []
        readable, _, _ = select.select([connection, self._reader], to_write, [], LONGEST_SLEEP_S)
        if self._reader in readable:
            self._reader.recv(4096)

    def close(self) -> None:
        self._writer.close()
        self._reader.close()


class Link:
    """Each connection gets a new paho client, so that nothing stale waits inside the library."""

    def __init__(self, config: MqttConfig, client_id: str) -> None:
        self._connector = Connector(config)
        self._client_id = client_id
        self._outage = Outage(f"broker {config.broker}", fault="has not answered yet")
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._wakeup = _Wakeup()

    @property
    def fault(self) -> str | None:
        return self._outage.fault

    def start(self, user: LinkUser) -> None:
        self._thread = threading.Thread(target=self._run, args=[user], name="mqtt", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """From any thread: the user has something to send."""
        self._wakeup.wake()

    def close(self) -> None:
        self._stop.set()
        self.wake()
        if self._thread:
            self._thread.join(CLOSE_WITHIN_S)
        self._wakeup.close()

    def _run(self, user: LinkUser) -> None:
        while not self._stop.is_set():
            try:
                self._connect_and_serve(user)
            except Exception as error:  # even after a malformed packet, this thread must live
                if not self._stop.is_set():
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
            self._wakeup.wait_for_io(client)
            if not pump(client, timeout_s=0):
                raise BrokerError("hung up; it stopped, or the link broke")
        user.leave(client)
        disconnect(client)

"""A connection to a broker that comes back by itself."""

import ssl
import threading
import time
from typing import Any, Protocol

from paho.mqtt.client import Client, ConnectFlags
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from mien.common.errors import MienError
from mien.common.outage import Outage
from mien.mqtt.config import MqttConfig

KEEPALIVE_S = 15
ANSWER_WITHIN_S = 5.0
POLL_S = 0.05
CLOSE_WITHIN_S = 2.0
NOT_YET = "has not answered yet"


class Party(Protocol):
    """What uses a link. Every method is called on the link's thread."""

    def prepare(self, client: Client) -> None:
        """Before each connection: the place for a will and for callbacks."""

    def greet(self, client: Client) -> None:
        """Once the broker has accepted it."""

    def work(self, client: Client) -> None:
        """Many times a second while it lasts."""

    def leave(self, client: Client) -> None:
        """Before a clean disconnect, which sends no will."""


class _RefusedError(Exception):
    pass


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    if config.key_file and not config.cert_file:
        raise MienError("mqtt.key_file: set mqtt.cert_file too")
    key = "ca_file"
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
        # Python 3.13 turns this on, and then refuses the CAs that most Mosquitto guides make.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if config.cert_file:
            key = "cert_file or mqtt.key_file"
            context.load_cert_chain(config.cert_file, config.key_file, password="")
    except OSError as error:
        raise MienError(
            f"mqtt.{key}: cannot be loaded ({error.strerror}); want a PEM file with no passphrase"
        ) from error
    return context


class Link:
    """Each connection gets a new paho client, so that nothing stale waits inside the library."""

    def __init__(self, config: MqttConfig, client_id: str) -> None:
        if config.broker is None:
            raise MienError("no broker; give --broker mqtt://HOST:PORT, or set mqtt.broker")
        self._address, self._client_id = config.broker, client_id
        self._username = config.broker.username or config.username
        self._password = config.broker.password or config.password
        if self._password and not self._username:
            raise MienError("mqtt.password: set mqtt.username too")
        secure = config.broker.scheme == "mqtts"
        if not secure and (config.ca_file or config.cert_file or config.key_file):
            raise MienError("mqtt.broker: certificates are set, so begin it with mqtts://")
        self._tls = _tls_context(config) if secure else None
        self._outage, self._stop = Outage(f"broker {config.broker}"), threading.Event()
        self._outage.fault = NOT_YET
        self._thread: threading.Thread | None = None

    @property
    def fault(self) -> str | None:
        return self._outage.fault

    def start(self, party: Party) -> None:
        self._thread = threading.Thread(target=self._run, args=[party], name="mqtt", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(CLOSE_WITHIN_S)

    def _run(self, party: Party) -> None:
        while not self._stop.is_set():
            client = Client(
                CallbackAPIVersion.VERSION2, self._client_id, reconnect_on_failure=False
            )
            try:
                party.prepare(client)
                self._connect(client)
                self._serve(client, party)
                fault = None if self._stop.is_set() else "hung up; it stopped, or the link broke"
            except _RefusedError as error:
                fault = str(error)
            except ssl.SSLCertVerificationError as error:
                fault = (
                    f"is not trusted ({error.verify_message});"
                    " check its name, mqtt.ca_file and this device's clock"
                )
            except ssl.SSLError as error:
                fault = f"refused TLS ({error.reason}); check its port and mqtt.cert_file"
            except OSError as error:
                fault = (
                    f"cannot be reached ({error.strerror or error});"
                    " check its address and the network"
                )
            except Exception as error:  # such as a malformed packet; this thread must live
                fault = f"failed: {error!r}"
            if connection := client.socket():
                connection.close()
            if fault:
                self._stop.wait(self._outage.failed(fault))

    def _connect(self, client: Client) -> None:
        answers: list[ReasonCode] = []

        def on_connect(
            _: Client, __: Any, ___: ConnectFlags, answer: ReasonCode, ____: Any
        ) -> None:
            answers.append(answer)

        client.on_connect = on_connect
        client.username_pw_set(self._username, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        client.connect(self._address.host, self._address.port, KEEPALIVE_S)
        deadline_s = time.monotonic() + ANSWER_WITHIN_S
        while not answers and time.monotonic() < deadline_s and _pump(client):
            pass
        if not answers:
            suspect = "mqtt.cert_file" if self._tls else "whether it wants TLS"
            raise _RefusedError(f"gave no MQTT answer; check its port, and {suspect}")
        if answers[0].is_failure:
            raise _RefusedError(f"refused mien ({answers[0]}); check the username and password")
        self._outage.works("is connected")

    def _serve(self, client: Client, party: Party) -> None:
        party.greet(client)
        while not self._stop.is_set():
            party.work(client)
            if not _pump(client):
                return
        party.leave(client)
        client.disconnect()
        while client.want_write() and _pump(client):
            pass


def _pump(client: Client) -> bool:
    return client.loop(POLL_S) == MQTTErrorCode.MQTT_ERR_SUCCESS


def send_and_wait(client: Client, topic: str, payload: str) -> None:
    """Publish a retained message, and give the broker a moment to confirm it."""
    sent = client.publish(topic, payload, qos=1, retain=True)
    deadline_s = time.monotonic() + CLOSE_WITHIN_S / 2
    while _pump(client) and not sent.is_published() and time.monotonic() < deadline_s:
        pass

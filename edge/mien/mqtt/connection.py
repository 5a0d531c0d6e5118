"""Making one connection to a broker, and saying in the user's terms why it failed."""

import ssl
import time
from collections.abc import Callable

from paho.mqtt.client import Client, ConnectFlags, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from mien.common.errors import MienError
from mien.mqtt.config import MqttConfig

KEEPALIVE_S = 15
ANSWER_WITHIN_S = 5.0
POLL_S = 0.05


class BrokerError(Exception):
    """The message goes on from "the broker": what it did, then the remedy."""


class Connector:
    """Checks the settings when it is made, so that a mistake in them is named at once."""

    def __init__(self, config: MqttConfig) -> None:
        if config.broker is None:
            raise MienError("no broker; give --broker mqtt://HOST:PORT, or set mqtt.broker")
        self.address = config.broker
        self._username = config.broker.username or config.username
        self._password = config.broker.password or config.password
        if self._password and not self._username:
            raise MienError("mqtt.password: set mqtt.username too")
        self._tls = _tls_context(config) if config.broker.scheme == "mqtts" else None
        has_certificates = config.ca_file or config.cert_file or config.key_file
        if has_certificates and not self._tls:
            raise MienError("mqtt.broker: certificates are set, so begin it with mqtts://")

    def new_client(self, client_id: str) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.username_pw_set(self._username, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        return client

    def connect(self, client: Client) -> None:
        """Returns once the broker has accepted the client. `explain` says why it raised."""
        answers: list[ReasonCode] = []

        def on_connect(
            _client: Client, _user: object, _flags: ConnectFlags, answer: ReasonCode, _more: object
        ) -> None:
            answers.append(answer)

        client.on_connect = on_connect
        client.connect(self.address.host, self.address.port, KEEPALIVE_S)
        if not pump_until(client, lambda: bool(answers), ANSWER_WITHIN_S):
            suspect = "mqtt.cert_file" if self._tls else "whether it wants TLS"
            raise BrokerError(f"gave no MQTT answer; check its port, and {suspect}")
        if answers[0].is_failure:
            raise BrokerError(f"refused mien ({answers[0]}); check the username and password")


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    if config.key_file and not config.cert_file:
        raise MienError("mqtt.key_file: set mqtt.cert_file too")
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
    except OSError as error:
        raise _unloadable("mqtt.ca_file", error) from error
    # Python 3.13 turns this on, and then refuses the CAs that most Mosquitto guides make.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if config.cert_file:
        try:
            context.load_cert_chain(config.cert_file, config.key_file, password="")
        except OSError as error:
            raise _unloadable("mqtt.cert_file or mqtt.key_file", error) from error
    return context


def _unloadable(key: str, error: OSError) -> MienError:
    remedy = "want a PEM file with no passphrase"
    return MienError(f"{key}: cannot be loaded ({error.strerror}); {remedy}")


def explain(error: Exception) -> str:
    """Words that go on from "the broker"."""
    match error:
        case BrokerError():
            return str(error)
        case ssl.SSLCertVerificationError():
            remedy = "check its name, mqtt.ca_file and this device's clock"
            return f"is not trusted ({error.verify_message}); {remedy}"
        case ssl.SSLError():
            return f"refused TLS ({error.reason}); check its port and mqtt.cert_file"
        case OSError():
            remedy = "check its address and the network"
            return f"cannot be reached ({error.strerror or error}); {remedy}"
        case _:
            return f"failed: {error!r}"


def pump(client: Client, timeout_s: float = POLL_S) -> bool:
    """Read and write for a moment. Returns whether the connection still stands."""
    return client.loop(timeout_s) == MQTTErrorCode.MQTT_ERR_SUCCESS


def pump_until(client: Client, is_done: Callable[[], bool], within_s: float) -> bool:
    """Returns whether it got done in time."""
    deadline_s = time.monotonic() + within_s
    while not is_done() and time.monotonic() < deadline_s:
        if not pump(client):
            break
    return is_done()


def is_confirmed(message: MQTTMessageInfo) -> bool:
    # `is_published` raises if the write had failed.
    return message.rc == MQTTErrorCode.MQTT_ERR_SUCCESS and message.is_published()


def disconnect(client: Client) -> None:
    """Leave cleanly, so that the broker sends no will."""
    client.disconnect()
    pump_until(client, lambda: not client.want_write(), ANSWER_WITHIN_S)


def close_socket(client: Client) -> None:
    if connection := client.socket():
        connection.close()

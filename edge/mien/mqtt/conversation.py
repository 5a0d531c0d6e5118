"""A short exchange with a broker about one device, for a command that then ends.

MQTT 3.1.1 confirms even a message that the broker's access list forbids. So the only proof that
one was accepted is to hear it come back.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from paho.mqtt.client import Client, MQTTMessage

from mien.common.errors import MienError
from mien.mqtt.config import MqttConfig
from mien.mqtt.connection import (
    ANSWER_WITHIN_S,
    BrokerError,
    Connector,
    close_socket,
    disconnect,
    explain,
    pump_until,
)
from mien.mqtt.topics import all_topics, topic


class Conversation:
    def __init__(self, client: Client, device: str) -> None:
        self._client = client
        self._device = device
        self._heard: list[MQTTMessage] = []
        self._is_subscribed = False
        client.on_message = self._on_message
        client.on_subscribe = self._on_subscribe

    def subscribe(self, *patterns: str) -> None:
        """They must cover the device's `doctor` topic, which `round_trip` uses."""
        self._client.subscribe([(pattern, 1) for pattern in patterns])
        if not pump_until(self._client, lambda: self._is_subscribed, ANSWER_WITHIN_S):
            raise BrokerError("stopped answering; try again")

    def clear_retained(self, full_topic: str) -> None:
        self._client.publish(full_topic, b"", qos=1, retain=True)

    def round_trip(self) -> list[MQTTMessage]:
        """Send a word, and wait for it. Returns all else that came since the last round trip."""
        word = secrets.token_hex(8).encode()
        self._client.publish(topic(self._device, "doctor"), word, qos=1)

        def is_back() -> bool:
            return any(message.payload == word for message in self._heard)

        if not pump_until(self._client, is_back, ANSWER_WITHIN_S):
            remedy = f"let this user read and write {all_topics(self._device)}"
            raise BrokerError(f"passes nothing on; {remedy}")
        others = [message for message in self._heard if message.payload != word]
        self._heard = []
        return others

    def _on_message(self, _client: Client, _user: object, message: MQTTMessage) -> None:
        self._heard.append(message)

    def _on_subscribe(self, *_details: object) -> None:
        self._is_subscribed = True


@contextmanager
def conversation(config: MqttConfig, device: str) -> Iterator[Conversation]:
    """Whatever goes wrong with the broker becomes a MienError that names the remedy."""
    connector = Connector(config)
    client = connector.new_client(f"mien-tool-{secrets.token_hex(4)}")
    try:
        connector.connect(client)
        yield Conversation(client, device)
    except (BrokerError, OSError) as error:
        raise MienError(f"{connector.address} {explain(error)}") from error
    finally:
        disconnect(client)
        close_socket(client)


def check_round_trip(config: MqttConfig, device: str) -> None:
    """Raises a MienError unless this login can write and read the device's topics."""
    with conversation(config, device) as broker:
        broker.subscribe(topic(device, "doctor"))
        broker.round_trip()

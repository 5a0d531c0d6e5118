"""Removing what a device has left on a broker."""

import logging
from collections.abc import Set

from mien.common.errors import MienError
from mien.mqtt.config import MqttConfig
from mien.mqtt.conversation import Conversation, conversation
from mien.mqtt.topics import ONLINE, all_topics, discovery_topic, topic

log = logging.getLogger(__name__)


def forget_device(config: MqttConfig, device: str, *, even_if_online: bool = False) -> list[str]:
    """Clears its retained messages, and returns their topics."""
    announcement = discovery_topic(device)
    with conversation(config, device) as broker:
        broker.subscribe(all_topics(device), announcement)
        retained = _retained(broker)
        if retained.get(topic(device, "status")) == ONLINE and not even_if_online:
            remedy = "stop it, or add --force if it is gone"
            raise MienError(f"{device} is online, and would publish again; {remedy}")
        # Clear the announcement even if it was not seen: this user may be allowed only to write it.
        cleared = _clear(broker, {*retained, announcement})
    _insist_on(retained.keys(), cleared, config)
    if announcement not in cleared:
        log.warning("%s may be left; let this user read and write it, and try again", announcement)
    return sorted(retained)


def forget_past(config: MqttConfig, device: str, *, unless_online: bool) -> None:
    """Clears the retained messages that tell of people. The device stays in Home Assistant.

    `unless_online` is for a device that has erased its history, and replaces them itself.
    """
    topics = {topic(device, "summary"), topic(device, "home")}
    with conversation(config, device) as broker:
        broker.subscribe(all_topics(device))
        if unless_online and _retained(broker).get(topic(device, "status")) == ONLINE:
            return
        cleared = _clear(broker, topics)
    _insist_on(topics, cleared, config)


def _retained(broker: Conversation) -> dict[str, bytes]:
    return {found.topic: bytes(found.payload) for found in broker.round_trip() if found.retain}


def _clear(broker: Conversation, topics: Set[str]) -> set[str]:
    """Returns those that the broker has cleared."""
    for full_topic in sorted(topics):
        broker.clear_retained(full_topic)
    return {echo.topic for echo in broker.round_trip() if not echo.payload}


def _insist_on(topics: Set[str], cleared: Set[str], config: MqttConfig) -> None:
    if kept := sorted(topics - cleared):
        raise MienError(f"{config.broker} keeps {', '.join(kept)}; let this user write there")

"""The names of a device's topics. docs/mqtt.md says what each carries."""

from typing import Literal

Topic = Literal[
    "status",
    "summary",
    "alerts",
    "rules",
    "state",
    "health",
    "home",
    "controls",
    "cmd",
    "reply",
    "doctor",
]
ONLINE = b"online"
OFFLINE = b"offline"


def topic(device: str, name: Topic) -> str:
    return f"mien/{device}/{name}"


def all_topics(device: str) -> str:
    return f"mien/{device}/#"


def discovery_topic(device: str) -> str:
    """Where Home Assistant looks for the device's announcement."""
    return f"homeassistant/device/{device}/mien/config"

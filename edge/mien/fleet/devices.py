"""What is known of each device, from its messages. It uses no network."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mien.common.clock import seconds_between, seconds_since
from mien.common.limits import MAX_WATCHED_DEVICES, MAX_WATCHED_PAYLOAD_BYTES
from mien.mqtt.payloads import EventKey, EventPayload, Health, Summary
from mien.mqtt.topics import OFFLINE, ONLINE

REMEMBERED_EVENTS = 256
# A summary may overtake the events that it lists, so those get this long to come by themselves.
RECOVER_AFTER_S = 2.0
UNHEARD = "unheard"


class News(NamedTuple):
    """A change in words, or an event."""

    device: str
    what: str | EventPayload


@dataclass(eq=False)
class Device:
    """`complaint` is about its last malformed message.

    `counts` has how many of "start", "end" and "malformed" were heard.
    `online` is None until the present connection to the broker has told of it.
    """

    name: str
    online: bool | None = None
    summary: Summary | None = None
    health: Health | None = None
    complaint: str | None = None
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def open_alerts(self) -> list[EventPayload]:
        return self.summary.open_alerts if self.summary else []

    @property
    def people(self) -> int | None:
        """None unless it is looking at the room, and would see somebody who was there."""
        if not (self.online and self.summary and self.summary.mode == "running"):
            return None
        is_too_dark = self.summary.people == 0 and self.summary.status == "unknown"
        return None if is_too_dark else self.summary.people

    @property
    def is_alerting(self) -> bool:
        """A muted alert counts too, though only the status tells of it."""
        if not (self.online and self.summary):
            return False
        return bool(self.summary.open_alerts) or self.summary.status == "alert"

    @property
    def fault(self) -> str | None:
        """Those of `health` hold only while the device is online."""
        if self.online and self.health and self.health.fault:
            return self.health.fault
        return self.complaint


class _Follower:
    """Reads one device's messages, and returns what is news in each."""

    def __init__(self, name: str) -> None:
        self.device = Device(name)
        # When to give up waiting for the events that only a summary has told of.
        self.recover_at_s: float | None = None
        self._missing: dict[EventKey, EventPayload] = {}
        self._told: dict[EventKey, None] = {}  # a set that keeps its order
        self._last_words: dict[str, str | None] = {}
        self._last_summary: Summary | None = None

    def hear(self, topic: str, payload: bytes, now_s: float) -> list[News]:
        if len(payload) > MAX_WATCHED_PAYLOAD_BYTES:
            return self._complain(topic, f"sent a {topic} message that is too large")
        try:
            return self._read(topic, payload, now_s)
        except ValueError:  # which pydantic's errors are too
            return self._complain(topic, f"sent a malformed {topic} message")

    def recover(self) -> list[News]:
        self.recover_at_s = None
        return [news for event in list(self._missing.values()) for news in self._tell(event)]

    def lose_touch(self) -> list[News]:
        if not self.device.online:
            return []
        self.device.online = None
        return self._if_changed("status", UNHEARD)

    def _read(self, topic: str, payload: bytes, now_s: float) -> list[News]:
        match topic:
            case "status":
                return self._read_status(payload)
            case "health":
                self.device.health = Health.model_validate_json(payload)
                return self._if_changed("health", self.device.health.fault)
            case "summary":
                return self._read_summary(Summary.model_validate_json(payload), now_s)
            case _:
                return self._read_event(EventPayload.model_validate_json(payload), now_s)

    def _read_status(self, payload: bytes) -> list[News]:
        if payload not in (ONLINE, OFFLINE):
            raise ValueError("not a status")
        self.device.online = payload == ONLINE
        return self._if_changed("status", payload.decode())

    def _read_event(self, event: EventPayload, now_s: float) -> list[News]:
        if self._missing:  # a backlog is on its way
            self.recover_at_s = now_s + RECOVER_AFTER_S
        return self._tell(event)

    def _read_summary(self, summary: Summary, now_s: float) -> list[News]:
        # Alerts that were over before watching began are history.
        earlier = self._last_summary or summary
        self._last_summary = summary
        self.device.summary = summary
        known = {event.key for event in earlier.events}
        added = [event for event in summary.events if event.key not in known]
        for event in added + summary.open_alerts:
            if event.key not in self._told and len(self._missing) < REMEMBERED_EVENTS:
                self._missing[event.key] = event.delayed_by(_age_s(event, summary))
                self.recover_at_s = self.recover_at_s or now_s + RECOVER_AFTER_S
        return self._if_changed("summary", _in_words(summary))

    def _complain(self, topic: str, complaint: str) -> list[News]:
        if topic == "summary":  # the one before it no longer tells of the room
            self.device.summary = None
        self.device.complaint = complaint
        self.device.counts["malformed"] += 1
        return self._if_changed("complaint", complaint)

    def _if_changed(self, subject: str, words: str | None) -> list[News]:
        if words == self._last_words.get(subject):
            return []
        self._last_words[subject] = words
        return [News(self.device.name, words or "has no fault")]

    def _tell(self, event: EventPayload) -> list[News]:
        """Each event once, and a start before its end."""
        self._missing.pop(event.key, None)
        if event.key in self._told:
            return []
        lost_start = self._missing.get((event.id, "start"))
        news = self._tell(lost_start) if lost_start else []
        self._told[event.key] = None
        if len(self._told) > REMEMBERED_EVENTS:
            del self._told[next(iter(self._told))]
        self.device.counts[event.event] += 1
        # The broker's access list vouches for the topic, and nothing for the payload.
        name = self.device.name
        return [*news, News(name, event.model_copy(update={"device": name}))]


def _age_s(event: EventPayload, summary: Summary) -> float:
    """The summary may itself be old: retained for an hour, or held up by a stalled broker."""
    by_the_device_s = seconds_between(event.time, summary.time)
    if event.clock_synced:
        return max(by_the_device_s, seconds_since(event.time))
    return by_the_device_s


def _in_words(summary: Summary) -> str:
    if summary.mode != "running":
        return summary.mode
    people = "1 person" if summary.people == 1 else f"{summary.people} people"
    words = f"{summary.mode}, {people}"
    return f"{words}, {summary.status}" if summary.status else words


class Fleet:
    """Tells each change, and each event once. An event that the broker lost is told too."""

    def __init__(self) -> None:
        self.overflowed = False
        self._followers: dict[str, _Follower] = {}
        self._to_recover: set[str] = set()

    def snapshot(self) -> list[Device]:
        devices = [follower.device for follower in self._followers.values()]
        return [replace(device, counts=device.counts.copy()) for device in devices]

    def hear(self, name: str, topic: str, payload: bytes, now_s: float) -> list[News]:
        if not payload:  # somebody cleared a retained message
            if topic == "status":
                self._followers.pop(name, None)
                self._to_recover.discard(name)
            return []
        if name not in self._followers:
            if len(self._followers) >= MAX_WATCHED_DEVICES:
                self.overflowed = True
                return []
            self._followers[name] = _Follower(name)
        follower = self._followers[name]
        news = follower.hear(topic, payload, now_s)
        if follower.recover_at_s is not None:
            self._to_recover.add(name)
        return news

    def lose_touch(self) -> list[News]:
        """The broker is lost. If it restarts, it will never say which devices died meanwhile."""
        return [news for follower in self._followers.values() for news in follower.lose_touch()]

    def recover(self, now_s: float) -> list[News]:
        """The events that only a summary has told of."""
        news = []
        for name in sorted(self._to_recover):
            follower = self._followers[name]
            if follower.recover_at_s is not None and follower.recover_at_s <= now_s:
                self._to_recover.remove(name)
                news += follower.recover()
        return news

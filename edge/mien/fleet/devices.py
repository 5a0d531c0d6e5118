"""What is known of each device, from its messages. No network and no clock."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pydantic import ValidationError

from mien.common.clock import seconds_between
from mien.common.limits import MAX_WATCHED_DEVICES, MAX_WATCHED_PAYLOAD_BYTES
from mien.mqtt.payloads import EventPayload, Health, Summary

REMEMBERED_EVENTS = 256
# A summary may overtake the events that it lists, so those get this long to come by themselves.
RECOVER_AFTER_S = 2.0
_Key = tuple[str, str]


class News(NamedTuple):
    """A change in words, or an event."""

    device: str
    what: str | EventPayload


def _key(event: EventPayload) -> _Key:
    return event.id, event.event


@dataclass(eq=False)
class Device:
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
    def fault(self) -> str | None:
        """Those of `health` hold only while the device is online."""
        return (self.health.fault if self.health and self.online else None) or self.complaint


@dataclass(eq=False)
class _Record:
    device: Device
    told: dict[_Key, None] = field(default_factory=dict)
    owed: dict[_Key, EventPayload] = field(default_factory=dict)
    words: dict[str, str | None] = field(default_factory=dict)


class Fleet:
    """Tells each change, and each event once. An event that the broker lost is told too."""

    def __init__(self) -> None:
        self.overflowed = False
        self._records: dict[str, _Record] = {}
        self._recover_at_s: dict[str, float] = {}

    def snapshot(self) -> list[Device]:
        return [replace(r.device, counts=r.device.counts.copy()) for r in self._records.values()]

    def hear(self, name: str, topic: str, payload: bytes, now_s: float) -> list[News]:
        if not payload:  # somebody cleared a retained message
            if topic == "status":
                self._records.pop(name, None)
                self._recover_at_s.pop(name, None)
            return []
        if name not in self._records and len(self._records) >= MAX_WATCHED_DEVICES:
            self.overflowed = True
            return []
        record = self._records.get(name) or self._records.setdefault(name, _Record(Device(name)))
        try:
            if len(payload) <= MAX_WATCHED_PAYLOAD_BYTES:
                return self._read(record, topic, payload, now_s)
            complaint = f"sent a {topic} message that is too large"
        except (ValidationError, UnicodeDecodeError, KeyError):
            complaint = f"sent a malformed {topic} message"
        record.device.complaint = complaint
        record.device.counts["malformed"] += 1
        return _changed(record, "complaint", complaint)

    def recover(self, now_s: float) -> list[News]:
        """The events that only a summary has told of."""
        news = []
        for name in [name for name, at_s in self._recover_at_s.items() if at_s <= now_s]:
            del self._recover_at_s[name]
            for event in [*(record := self._records[name]).owed.values()]:
                news += _tell(record, event)
        return news

    def _read(self, record: _Record, topic: str, payload: bytes, now_s: float) -> list[News]:
        device = record.device
        if topic == "status":
            device.online = {b"online": True, b"offline": False}[payload]
            return _changed(record, topic, payload.decode())
        if topic == "health":
            device.health = Health.model_validate_json(payload)
            return _changed(record, topic, device.health.fault)
        if topic == "summary":
            return self._read_summary(record, Summary.model_validate_json(payload), now_s)
        event = EventPayload.model_validate_json(payload)
        if record.owed:  # a backlog is on its way
            self._recover_at_s[device.name] = now_s + RECOVER_AFTER_S
        return _tell(record, event)

    def _read_summary(self, record: _Record, summary: Summary, now_s: float) -> list[News]:
        device, earlier = record.device, record.device.summary
        device.summary = summary
        # Alerts that were over before watching began are history.
        known = {_key(event) for event in (earlier or summary).events}
        added = [event for event in summary.events if _key(event) not in known]
        for event in added + summary.open_alerts:
            if _key(event) not in record.told and len(record.owed) < REMEMBERED_EVENTS:
                delay_s = round(seconds_between(event.time, summary.time), 3)
                record.owed[_key(event)] = event.model_copy(update={"delay_s": delay_s})
                self._recover_at_s.setdefault(device.name, now_s + RECOVER_AFTER_S)
        people = "1 person" if summary.people == 1 else f"{summary.people} people"
        words = ", ".join(filter(None, [summary.mode, people, summary.status]))
        return _changed(record, "summary", words)


def _changed(record: _Record, subject: str, words: str | None) -> list[News]:
    before, record.words[subject] = record.words.get(subject), words
    return [News(record.device.name, words or "has no fault")] if words != before else []


def _tell(record: _Record, event: EventPayload) -> list[News]:
    record.owed.pop(_key(event), None)
    if _key(event) in record.told:
        return []
    lost_start = record.owed.get((event.id, "start"))
    news = _tell(record, lost_start) if lost_start else []
    record.told[_key(event)] = None
    if len(record.told) > REMEMBERED_EVENTS:
        del record.told[next(iter(record.told))]
    record.device.counts[event.event] += 1
    # The broker's access list vouches for the topic, and nothing for the payload.
    name = record.device.name
    return [*news, News(name, event.model_copy(update={"device": name}))]

"""Events on their way out, and the alerts still open, kept in a file across restarts."""

import errno
import logging
import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from mien.common.clock import seconds_since
from mien.common.errors import MienError
from mien.common.files import PRIVATE, remove_drafts, replacing
from mien.common.outage import Outage
from mien.mqtt.payloads import EventKey, EventPayload, PairedEvent, RulePayload

log = logging.getLogger(__name__)
FORMAT_VERSION = 1
MAX_WAITING = 1000
RECENT_EVENTS = 20
# A backlog is saved once in so many events, to spare the card. A crash then only repeats some.
SAVE_EVERY = 20
# What a file system says of a block that it cannot read.
_UNREADABLE = (errno.EIO, errno.EBADMSG)
# PairedEvent says what this needs of an event's JSON.
_ONE_EVENT = re.compile(rb'\{"schema":[^{}]*\}')
EventT = TypeVar("EventT", bound=PairedEvent)


class _Versioned(BaseModel):
    format: int


class _Stored(_Versioned, Generic[EventT]):
    format: int = FORMAT_VERSION
    waiting: list[EventT] = []
    open: list[EventT] = []
    recent: list[EventT] = []
    dropped: int = 0
    # A backlog was going out, so that up to SAVE_EVERY of `waiting` may have been sent.
    draining: bool = False


@dataclass(frozen=True)
class OutboxView(Generic[EventT]):
    """`open` has the start of each alert that has not ended."""

    open: list[EventT]
    recent: list[EventT]
    waiting: int
    dropped: int


class Outbox(Generic[EventT]):
    """Safe to use from the loop's thread and the link's. It writes only when an event moves."""

    def __init__(self, path: Path, kind: type[EventT], *, keeps_recent: bool = True) -> None:
        self.was_damaged = False
        self._path = path
        self._kind = kind
        self._format: type[_Stored[EventT]] = _Stored[kind]  # type: ignore[valid-type]
        self._keeps_recent = keeps_recent
        self._lock = threading.Lock()
        self._outage = Outage(f"outbox {path}")
        self._stored: _Stored[EventT] = self._format()
        self._opened_at_s = time.monotonic()
        # For this run's events. Those of an earlier one have only the wall clock to go by.
        self._added_at_s: dict[EventKey, float] = {}
        self._ids_maybe_sent: set[str] = set()
        remove_drafts(path.parent, path.name)
        self._hide_from_others()
        self._load()

    @property
    def fault(self) -> str | None:
        return f"the outbox {self._outage.fault}" if self._outage.fault else None

    @property
    def waiting(self) -> int:
        return len(self._stored.waiting)

    def view(self) -> OutboxView[EventT]:
        with self._lock:
            stored = self._stored
            return OutboxView(list(stored.open), list(stored.recent), self.waiting, stored.dropped)

    def add(self, events: Iterable[EventT]) -> None:
        with self._lock:
            for event in events:
                self._add(event)
            self._save()

    def end_open_events(self) -> None:
        """Those that an earlier run left."""
        if left_open := self.view().open:
            self.add(start.ended_by_restart() for start in left_open)

    def next_to_send(self) -> EventT | None:
        """The oldest event, with the time that it has waited. It stays until `delivered`."""
        with self._lock:
            if not self._stored.waiting:
                return None
            event = self._stored.waiting[0]
            return event.delayed_by(self._waited_s(event))

    def delivered(self, event: EventT) -> None:
        with self._lock:
            self._remove({event.key})
            if self._must_save_after(event):
                self._stored.draining = self.waiting > 0
                self._save()

    def save(self) -> None:
        with self._lock:
            self._save()

    def forget_recent(self) -> None:
        with self._lock:
            if self._stored.recent:
                self._stored.recent = []
                self._write()

    def erase(self) -> None:
        """Keeps only what a subscriber is owed: the end of each alert that it may have heard of."""
        with self._lock:
            for file in self._damaged_files():
                file.unlink()
            stored = self._stored
            stored.recent = []
            for alert_id in list(self._unheard_alerts()):
                self._remove({(alert_id, "start"), (alert_id, "end")})
            if stored.waiting or stored.open:
                self._write()
            else:
                self._path.unlink(missing_ok=True)  # which needs no room on the disk

    def _must_save_after(self, delivered: EventT) -> bool:
        """After a crash, each event that was delivered since the last save is sent again.

        A late one does no harm then, since subscribers pass over it. A fresh one would be news
        twice. The first of a backlog is saved too, so that the file says that it is `draining`.
        """
        is_harmless_to_repeat = delivered.is_late and self._stored.draining
        return not is_harmless_to_repeat or self.waiting % SAVE_EVERY == 0

    def _add(self, event: EventT) -> None:
        stored = self._stored
        stored.open = [start for start in stored.open if start.id != event.id]
        if event.event == "start":
            stored.open.append(event)
        if self._keeps_recent:
            stored.recent = [*stored.recent, event][-RECENT_EVENTS:]
        stored.waiting.append(event)
        self._added_at_s[event.key] = time.monotonic()
        if self.waiting > MAX_WAITING:
            self._drop_oldest_whole_alert()

    def _waited_s(self, event: EventT) -> float:
        now_s = time.monotonic()
        if event.key in self._added_at_s:
            return now_s - self._added_at_s[event.key]
        # After a power cut, the wall clock may well be behind the event.
        return max(seconds_since(event.time), now_s - self._opened_at_s)

    def _remove(self, keys: set[EventKey]) -> None:
        self._stored.waiting = [event for event in self._stored.waiting if event.key not in keys]
        for key in keys:
            self._added_at_s.pop(key, None)

    def _drop_oldest_whole_alert(self) -> None:
        if alert_id := next(self._unheard_alerts(), None):
            self._remove({(alert_id, "start"), (alert_id, "end")})
            self._stored.dropped += 2

    def _unheard_alerts(self) -> Iterator[str]:
        """The ids of those that wait whole, oldest first, and whose start cannot have been sent."""
        waiting = self._stored.waiting
        ended = {event.id for event in waiting if event.event == "end"}
        unheard = ended - self._ids_maybe_sent
        for event in waiting[1:]:  # the first in line may be on its way
            if event.event == "start" and event.id in unheard:
                yield event.id

    def _save(self) -> None:
        try:
            self._write()
        except OSError as error:  # the events are still in memory, and still go out
            self._outage.failed(f"cannot be written ({error.strerror}); a restart may lose alerts")
            return
        self._outage.recovered("can be written again")

    def _write(self) -> None:
        with replacing(self._path) as file:
            file.write(self._stored.model_dump_json(by_alias=True).encode())

    def _hide_from_others(self) -> None:
        """An outbox that others can read may lie there for months before it is written again."""
        for file in (self._path, *self._damaged_files()):
            with suppress(OSError):
                if file.stat().st_mode & 0o077:
                    file.chmod(PRIVATE)

    def _damaged_files(self) -> list[Path]:
        return list(self._path.parent.glob(f"{self._path.stem}.damaged-*"))

    def _load(self) -> None:
        try:
            content = self._path.read_bytes()
        except FileNotFoundError:
            return
        except OSError as error:
            if error.errno not in _UNREADABLE:
                raise MienError(f"{self._path}: {error.strerror}") from error
            content = b""
        try:
            self._stored = self._parse(content)
        except ValidationError:
            self._salvage(content)
        if self._stored.draining:
            self._ids_maybe_sent = {event.id for event in self._stored.waiting[:SAVE_EVERY]}

    def _parse(self, content: bytes) -> _Stored[EventT]:
        if _Versioned.model_validate_json(content).format > FORMAT_VERSION:
            remedy = "update mien, or use --state-dir"
            raise MienError(f"{self._path}: written by a newer mien; {remedy}")
        return self._format.model_validate_json(content)

    def _salvage(self, content: bytes) -> None:
        """Queue every event that is still whole. Some were delivered, but repeats do no harm."""
        events = _whole_events_in(content, self._kind)
        with suppress(OSError):
            self._path.replace(self._path.with_suffix(f".damaged-{time.time_ns()}"))
        log.warning("%s is damaged and kept aside; %d events were saved", self._path, len(events))
        self.add(events)
        self._added_at_s.clear()
        self.was_damaged = True


class Outboxes(NamedTuple):
    """Rules have a file of their own, so that the alerts' stays one that any release can open."""

    alerts: Outbox[EventPayload]
    rules: Outbox[RulePayload]

    @classmethod
    def of(cls, folder: Path, *, for_broker: bool) -> "Outboxes":
        # Apart, so that a trial with no broker does not use up what a broker is still owed.
        name = "outbox.json" if for_broker else "printed.json"
        return cls(
            alerts=Outbox(folder / name, EventPayload),
            rules=Outbox(folder / f"rule-{name}", RulePayload, keeps_recent=False),
        )

    @property
    def waiting(self) -> int:
        return self.alerts.waiting + self.rules.waiting

    def erase(self) -> None:
        self.alerts.erase()
        self.rules.erase()


def _whole_events_in(content: bytes, kind: type[EventT]) -> list[EventT]:
    """Each once, oldest first. An end follows its start, even if the clock was set back."""
    events: dict[EventKey, EventT] = {}
    for text in _ONE_EVENT.findall(content):
        with suppress(ValidationError):
            event = kind.model_validate_json(text)
            events[event.key] = event

    def order(event: EventT) -> tuple[str, bool]:
        start = events.get((event.id, "start"), event)
        return max(event.time, start.time), event.event == "end"

    return sorted(events.values(), key=order)

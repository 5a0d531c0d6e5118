"""Events on their way out, and the alerts still open, kept in a file across restarts."""

import errno
import logging
import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mien.common.clock import seconds_since
from mien.common.errors import MienError
from mien.common.files import remove_drafts, replacing
from mien.common.outage import Outage
from mien.mqtt.payloads import EventPayload

log = logging.getLogger(__name__)
FORMAT_VERSION = 1
MAX_WAITING = 1000
RECENT_EVENTS = 20
SAVE_EVERY = 20
_FLAT_OBJECT = re.compile(rb'\{"schema":[^{}]*\}')


class _Versioned(BaseModel):
    format: int


class _Stored(_Versioned):
    format: int = FORMAT_VERSION
    waiting: list[EventPayload] = []
    open: list[EventPayload] = []
    recent: list[EventPayload] = []
    dropped: int = 0
    # A backlog was going out, so that up to SAVE_EVERY of `waiting` may have been sent.
    draining: bool = False


@dataclass(frozen=True)
class OutboxView:
    open: list[EventPayload] = field(default_factory=list)
    recent: list[EventPayload] = field(default_factory=list)
    waiting: int = 0
    dropped: int = 0


def _key(event: EventPayload) -> tuple[str, str]:
    return event.id, event.event


class Outbox:
    """Safe to use from the loop's thread and the link's. It writes only when an event moves."""

    def __init__(self, path: Path, max_waiting: int = MAX_WAITING) -> None:
        self._path, self._max_waiting = path, max_waiting
        self._lock, self._outage = threading.Lock(), Outage(f"outbox {path}")
        self._stored, self.was_damaged = _Stored(), False
        # For this run's events. Those of an earlier one have only the wall clock to go by.
        self._added_at_s: dict[tuple[str, str], float] = {}
        self._opened_at_s = time.monotonic()
        self._maybe_sent: set[str] = set()
        remove_drafts(path)
        self._load()

    @property
    def fault(self) -> str | None:
        return self._outage.fault and f"the outbox {self._outage.fault}"

    def save(self) -> None:
        with self._lock:
            self._save()

    def view(self) -> OutboxView:
        with self._lock:
            stored = self._stored
            return OutboxView([*stored.open], [*stored.recent], len(stored.waiting), stored.dropped)

    def add(self, events: Iterable[EventPayload]) -> None:
        with self._lock:
            stored = self._stored
            for event in events:
                stored.open = [start for start in stored.open if start.id != event.id]
                if event.event == "start":
                    stored.open.append(event)
                stored.recent = [*stored.recent, event][-RECENT_EVENTS:]
                stored.waiting.append(event)
                self._added_at_s[_key(event)] = time.monotonic()
                self._drop_oldest_pair_if_full()
            self._save()

    def next_to_send(self) -> EventPayload | None:
        """The oldest event, with the time that it has waited. It stays until `delivered`."""
        with self._lock:
            if not self._stored.waiting:
                return None
            event = self._stored.waiting[0]
            added_at_s = self._added_at_s.get(_key(event))
        if added_at_s is None:  # after a power cut, the wall clock may well be behind the event
            delay_s = max(seconds_since(event.time), time.monotonic() - self._opened_at_s)
        else:
            delay_s = time.monotonic() - added_at_s
        return event.model_copy(update={"delay_s": round(delay_s, 3)})

    def delivered(self, event: EventPayload) -> None:
        with self._lock:
            self._remove({_key(event)})
            # Not after each event of a backlog, to spare the card. A crash then only repeats some.
            stored = self._stored
            if len(stored.waiting) % SAVE_EVERY == 0 or not stored.draining:
                stored.draining = bool(stored.waiting)
                self._save()

    def _remove(self, keys: set[tuple[str, str]]) -> None:
        self._stored.waiting = [event for event in self._stored.waiting if _key(event) not in keys]
        for key in keys:
            self._added_at_s.pop(key, None)

    def _drop_oldest_pair_if_full(self) -> None:
        waiting = self._stored.waiting
        if len(waiting) <= self._max_waiting:
            return
        # The first may already have reached the broker, and then its end must follow.
        ended = {event.id for event in waiting if event.event == "end"} - self._maybe_sent
        for event in waiting[1:]:
            if event.event == "start" and event.id in ended:
                self._remove({(event.id, "start"), (event.id, "end")})
                self._stored.dropped += 2
                return

    def _save(self) -> None:
        try:
            with replacing(self._path) as file:
                file.write(self._stored.model_dump_json(by_alias=True).encode())
        except OSError as error:  # the events are still in memory, and still go out
            self._outage.failed(f"cannot be written ({error.strerror}); a restart may lose alerts")
        else:
            if self._outage.fault:
                self._outage.works("can be written again")

    def _load(self) -> None:
        path, content = self._path, b""
        try:
            content = path.read_bytes()
            if _Versioned.model_validate_json(content).format > FORMAT_VERSION:
                raise MienError(f"{path}: written by a newer mien; update mien, or use --state-dir")
            self._stored = _Stored.model_validate_json(content)
        except FileNotFoundError:
            return
        except OSError as error:
            if error.errno not in (errno.EIO, errno.EBADMSG):
                raise MienError(f"{path}: {error.strerror}") from error
            self._salvage(content)
        except ValidationError:
            self._salvage(content)
        if self._stored.draining:
            self._maybe_sent = {event.id for event in self._stored.waiting[:SAVE_EVERY]}

    def _salvage(self, content: bytes) -> None:
        """Queue every event that is still whole. Some were delivered, but repeats do no harm."""
        whole = {}
        for text in _FLAT_OBJECT.findall(content):
            with suppress(ValidationError):
                event = EventPayload.model_validate_json(text)
                whole[_key(event)] = event
        with suppress(OSError):
            self._path.replace(self._path.with_suffix(f".damaged-{time.time_ns()}"))
        log.warning("%s is damaged and kept aside; %d events were saved", self._path, len(whole))
        self.add(sorted(whole.values(), key=lambda event: (event.time, event.event == "end")))
        self._added_at_s.clear()
        self.was_damaged = True

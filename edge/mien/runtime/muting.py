"""Holding alerts and rules back, during a snooze and in the quiet hours."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from mien.analysis.records.events import Event
from mien.analysis.records.rule_events import RuleEvent
from mien.common.control import Muted

_AnyEvent = TypeVar("_AnyEvent", Event, RuleEvent)


class Gate(Generic[_AnyEvent]):
    """Holds back the starts that come while the device is muted, and drops their ends.

    One that is still open when the muting is over goes out then.
    """

    def __init__(self, muted: Callable[[], Muted | None]) -> None:
        self._muted = muted
        self._held: dict[str, _AnyEvent] = {}

    @property
    def held(self) -> list[_AnyEvent]:
        """The starts that are open, and were not sent."""
        return list(self._held.values())

    def let_through(self, events: Sequence[_AnyEvent]) -> list[_AnyEvent]:
        passed = []
        for event in events:
            if event.id in self._held:
                del self._held[event.id]
            elif event.event == "start" and self._muted():
                self._held[event.id] = event
            else:
                passed.append(event)
        return passed

    def release(self) -> list[_AnyEvent]:
        if not self._held or self._muted():
            return []
        released = self.held
        self._held = {}
        return released


class Gates(NamedTuple):
    alerts: Gate[Event]
    rules: Gate[RuleEvent]

    @classmethod
    def shut_while(cls, muted: Callable[[], Muted | None]) -> "Gates":
        return cls(Gate[Event](muted), Gate[RuleEvent](muted))

"""What the loop tells of its work. To add an output, write a Sink and list it in device.py."""

from collections.abc import Sequence
from typing import Protocol

from mien.analysis.records.events import Event
from mien.analysis.records.results import Face, Result
from mien.analysis.records.rule_events import RuleEvent
from mien.capture.frame import Frame
from mien.common.commands import Command
from mien.common.control import DeviceStatus


class Sink(Protocol):
    """Called on the loop's thread, so no method may wait for a network.

    Inherit from it to leave out the methods that you do not need.
    """

    def wants_every_frame(self) -> bool:
        """While no sink does, only the four frames a second that alerts need are analysed."""
        return False

    def disk_fault(self) -> str | None:
        """Why what it keeps is not on the disk."""
        return None

    def on_frame(self, frame: Frame, result: Result) -> None:
        """After `on_events` has had the frame's events."""
        return

    def on_events(self, events: Sequence[Event]) -> None:
        """Alerts have started or ended, with a frame or without one."""
        return

    def on_rule_events(self, events: Sequence[RuleEvent]) -> None:
        """The user's rules have begun or ceased to hold."""
        return

    def on_command(self, command: Command) -> None:
        """After it was obeyed."""
        return

    def on_erase(self) -> None:
        """Forget what was recorded about people, or raise OSError or MienError. Nothing is open."""
        return

    def on_status(self, status: DeviceStatus) -> None:
        """At each turn of the loop: twice a second or more, even with no camera."""
        return


class PeopleSink(Sink):
    """Keeps the people of the newest frame, for as long as that frame tells of the present."""

    def __init__(self) -> None:
        self._people: list[Face] = []

    def on_frame(self, frame: Frame, result: Result) -> None:
        self._people = result.people

    def _people_in_view(self, status: DeviceStatus) -> list[Face]:
        if status.mode != "running" or status.is_last:
            self._people = []
        return self._people

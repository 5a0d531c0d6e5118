"""What the loop tells of its work. To add an output, write a Sink and list it in device.py."""

from collections.abc import Sequence
from typing import Protocol

from mien.analysis.records.events import Event
from mien.analysis.records.results import Result
from mien.capture.frame import Frame
from mien.common.control import Command, DeviceStatus


class Sink(Protocol):
    """Called on the loop's thread, so no method may wait for a network.

    Inherit from it to leave out the methods that you do not need.
    """

    def wants_every_frame(self) -> bool:
        """While no sink does, only the four frames a second that alerts need are analysed."""
        return False

    def on_frame(self, frame: Frame, result: Result) -> None:
        """After `on_events` has had the frame's events."""
        return

    def on_events(self, events: Sequence[Event]) -> None:
        """Alerts have started or ended, with a frame or without one."""
        return

    def on_command(self, command: Command) -> None:
        """After it was obeyed."""
        return

    def on_status(self, status: DeviceStatus) -> None:
        """At each turn of the loop: twice a second or more, even with no camera."""
        return

"""The cameras that one page shows. Each comes and goes with its own run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from mien.analysis.pipeline import Pipeline
from mien.common.commands import CommandQueue
from mien.history.store import History
from mien.learning.corrections import Corrections
from mien.learning.lessons import Lessons
from mien.web.live_state import LiveState


@dataclass(frozen=True)
class Device:
    """A running device, as far as the page has to do with it."""

    name: str
    is_file: bool
    pipeline: Pipeline
    lessons: Lessons
    commands: CommandQueue
    history: History | None
    judged_today: Callable[[], float | None]
    corrections: Corrections
    broker_fault: Callable[[], str | None]


class Camera(NamedTuple):
    device: Device
    state: LiveState


class Cameras:
    """Changed on the cameras' threads, and read on the server's."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._running: dict[str, Camera] = {}

    def running(self, name: str) -> Camera | None:
        return self._running.get(name)

    @contextmanager
    def showing(self, device: Device) -> Iterator[LiveState]:
        state = LiveState(device.pipeline)
        self._running[device.name] = Camera(device, state)
        try:
            yield state
        finally:
            del self._running[device.name]

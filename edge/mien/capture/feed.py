"""Frames as the loop takes them: a camera's newest, or a file's next."""

import itertools
import time
from collections.abc import Callable, Generator
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from mien.analysis.records.observation import GRID_S
from mien.capture.files import read_frames
from mien.capture.frame import Frame


class Feed(Protocol):
    live: bool
    dropped: int

    @property
    def fault(self) -> str | None: ...

    @property
    def wedged(self) -> bool:
        """Whether a driver holds the camera so that only the end of the process can free it."""

    def next_frame(self, timeout_s: float) -> Frame | None:
        """None if no frame is due within the time. Raises StopIteration at a file's end."""

    def now_s(self) -> float:
        """The present, on the frames' own time line."""

    def pause(self) -> None:
        """Give no frames, and release the camera."""

    def resume(self) -> None: ...

    def close(self) -> None: ...


def _played(path: Path, again: Callable[[], bool]) -> Generator[Frame, None, None]:
    """Time and the count of frames go on rising through each repeat."""
    indices, start_s, t = itertools.count(), 0.0, 0.0
    while True:
        for frame in read_frames(path, threads=1):  # each further one holds frames of its own
            yield replace(frame, index=next(indices), t=(t := start_s + frame.t))
        if not again():
            return
        start_s = t + GRID_S


class FileFeed:
    """Gives every frame, at its own time or at once, so that speed never changes the events."""

    live = wedged = False
    dropped = 0
    fault: str | None = None

    def __init__(self, path: Path, fast: bool, paused: bool, again: Callable[[], bool]) -> None:
        self._frames = _played(path, again)
        self._waiting: Frame | None = next(self._frames)  # a bad file fails before anything starts
        self._fast, self._paused, self._t = fast, paused, 0.0
        self._started_s: float | None = None

    def next_frame(self, timeout_s: float) -> Frame | None:
        if self._paused:
            time.sleep(timeout_s)
            return None
        frame = self._waiting = self._waiting or next(self._frames)
        self._started_s = self._started_s or time.monotonic() - self._t
        early_s = 0.0 if self._fast else self._started_s + frame.t - time.monotonic()
        if early_s > 0:
            time.sleep(min(early_s, timeout_s))
        if early_s > timeout_s:
            return None
        self._waiting, self._t = None, frame.t
        return frame

    def now_s(self) -> float:
        return self._t

    def pause(self) -> None:
        self._paused, self._started_s = True, None

    def resume(self) -> None:
        self._paused = False

    def close(self) -> None:
        self._frames.close()

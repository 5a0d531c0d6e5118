"""Frames as the loop takes them: what every feed offers, and the feed of a file."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from mien.analysis.records.observation import GRID_S, tick_number
from mien.capture.files import read_frames
from mien.capture.frame import Frame


class FeedEnded(Exception):
    """A file has given its last frame."""


class Feed(Protocol):
    """While the loop sets `ticks_only`, a feed gives the first frame of each tick and no other.

    Those are the frames that alerts depend on. The rest are skipped before they are converted. They
    count in a frame's `index`, but not in `dropped`, which is for those that the loop was too slow
    to take.
    """

    live: bool
    ticks_only: bool
    dropped: int

    @property
    def fault(self) -> str | None: ...

    @property
    def wedged(self) -> bool:
        """Whether a driver holds the camera so that only the end of the process can free it."""

    def next_frame(self, timeout_s: float) -> Frame | None:
        """None if no frame is due within the time. Raises FeedEnded at a file's end."""

    def now_s(self) -> float:
        """The present, on the frames' own time line."""

    def pause(self) -> None:
        """Give no frames, and release the camera."""

    def resume(self) -> None: ...

    def close(self) -> None: ...


class FileFeed:
    """Gives a file's frames at their own time, or at once if `fast`. It waits for a slow loop.

    So speed never changes the events. At the file's end, `again` says whether to play it once more.
    """

    live = False
    wedged = False
    dropped = 0
    fault: str | None = None

    def __init__(
        self,
        path: Path,
        *,
        fast: bool = False,
        paused: bool = False,
        again: Callable[[], bool] = lambda: False,
    ) -> None:
        self.ticks_only = False
        self._fast = fast
        self._paused = paused
        self._played_t = 0.0
        self._clock_at_zero_s: float | None = None

        # Of the frames read so far, wanted or not. Both go on rising when the file is played again.
        self._read_count = 0
        self._read_t = -math.inf
        self._frames = self._play(path, again)
        # Read now, so that a bad file fails before anything else starts.
        self._waiting = next(self._frames, None)

    def next_frame(self, timeout_s: float) -> Frame | None:
        if self._paused:
            time.sleep(timeout_s)
            return None
        frame = self._waiting or next(self._frames, None)
        if frame is None:
            self._played_t = self._read_t
            raise FeedEnded
        if not (self._fast or self._wait_until_due(frame, timeout_s)):
            self._waiting = frame
            return None
        self._waiting = None
        self._played_t = frame.t
        return frame

    def now_s(self) -> float:
        return self._played_t

    def pause(self) -> None:
        self._paused = True
        self._clock_at_zero_s = None

    def resume(self) -> None:
        self._paused = False

    def close(self) -> None:
        self._frames.close()

    def _wait_until_due(self, frame: Frame, timeout_s: float) -> bool:
        """Returns whether it became due within the time."""
        if self._clock_at_zero_s is None:
            self._clock_at_zero_s = time.monotonic() - self._played_t
        early_s = self._clock_at_zero_s + frame.t - time.monotonic()
        if early_s > 0:
            time.sleep(min(early_s, timeout_s))
            self._played_t = frame.t - max(early_s - timeout_s, 0.0)
        return early_s <= timeout_s

    def _play(self, path: Path, again: Callable[[], bool]) -> Generator[Frame, None, None]:
        yield from self._play_once(path, start_s=0.0)
        while again():
            yield from self._play_once(path, start_s=self._read_t + GRID_S)

    def _play_once(self, path: Path, start_s: float) -> Generator[Frame, None, None]:
        first_index = self._read_count

        def is_wanted(file_t: float) -> bool:
            begins_tick = tick_number(start_s + file_t) != tick_number(self._read_t)
            self._note_read(start_s + file_t)
            return begins_tick or not self.ticks_only

        # Each further decoding thread holds frames of its own in memory.
        for frame in read_frames(path, threads=1, wanted=is_wanted):
            if frame.is_photo:  # it has no time, and is given without asking: one page a tick
                self._note_read(start_s + frame.index * GRID_S)
            yield replace(frame, index=first_index + frame.index, t=self._read_t)

    def _note_read(self, t: float) -> None:
        self._read_t = t
        self._read_count += 1

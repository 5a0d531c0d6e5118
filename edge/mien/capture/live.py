"""A camera's newest frame, whatever the camera does: vanish, hang or freeze.

A thread reads the camera without pause, since frames that wait in a driver's queue grow old. A
thread that is stuck inside a driver cannot be stopped, so it is dismissed and another is begun.
"""

import math
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from mien.analysis.records.observation import tick_number
from mien.capture.drivers.interface import (
    CLOSE_TIMEOUT_S,
    OPEN_TIMEOUT_S,
    READ_TIMEOUT_S,
    CameraError,
    Driver,
)
from mien.capture.frame import Frame
from mien.capture.freeze import FreezeWatch
from mien.common.arrays import Pixels
from mien.common.outage import LONGEST_WAIT_S, Outage

# Past every time-out that a driver is asked to keep. A reader that is later than this is hung.
FIRST_PICTURE_WITHIN_S = LONGEST_WAIT_S + 2 * OPEN_TIMEOUT_S + CLOSE_TIMEOUT_S
NEXT_PICTURE_WITHIN_S = READ_TIMEOUT_S + CLOSE_TIMEOUT_S
# Frames may be skipped or broken, but not all of them. A stream's first key frame can take 45 s.
USABLE_PICTURE_WITHIN_S = 50.0
WEDGED_AFTER_S = 30.0
MAX_HUNG_THREADS = 16


@dataclass(eq=False)
class _Reader:
    """A thread that reads the camera. It counts as hung if it is silent past `due_s`."""

    due_s: float
    dismissed: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class LiveFeed:
    """The `Feed` of a camera, and the `Demand` that its driver asks. It reopens it for ever.

    `before_opening` is called on the thread that takes the frames, before a reader is begun.
    `skip_repeats` is for a camera that hands its last picture out again until it has a new one.
    """

    live = True

    def __init__(
        self,
        name: str,
        driver: Driver,
        *,
        paused: bool = False,
        watch_for_freeze: bool = True,
        skip_repeats: bool = False,
        before_opening: Callable[[], None] = lambda: None,
    ) -> None:
        self.ticks_only = False
        self.dropped = 0
        self._driver = driver
        self._before_opening = before_opening
        self._freeze_watch = FreezeWatch() if watch_for_freeze else None
        self._skip_repeats = skip_repeats
        self._outage = Outage(f"camera {name}")
        self._paused = paused
        self._started_s = time.monotonic()

        self._arrived = threading.Condition()
        self._newest: Frame | None = None
        self._frame_count = 0
        self._last_tick = -math.inf

        self._reader: _Reader | None = None
        self._dismissed_at_s: dict[_Reader, float] = {}
        self._supervise_readers()

    @property
    def fault(self) -> str | None:
        if not self._paused:
            return self._outage.fault
        return "is not released yet" if self._dismissed_at_s else None

    @property
    def wedged(self) -> bool:
        if not self.fault or not self._dismissed_at_s:
            return False
        hung_s = self.now_s() - min(self._dismissed_at_s.values())
        return hung_s >= WEDGED_AFTER_S

    def now_s(self) -> float:
        return time.monotonic() - self._started_s

    def wants_picture(self) -> bool:
        return not self.ticks_only or tick_number(self.now_s()) != self._last_tick

    def next_frame(self, timeout_s: float) -> Frame | None:
        self._supervise_readers()
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest is not None, timeout_s)
            frame = self._newest
            self._newest = None
        return frame

    def pause(self) -> None:
        self._paused = True
        reader = self._reader
        if reader:
            self._dismiss(reader)
            reader.ended.wait(CLOSE_TIMEOUT_S)

    def resume(self) -> None:
        self._paused = False

    def close(self) -> None:
        self.pause()

    def _supervise_readers(self) -> None:
        if self._reader and self.now_s() > self._reader.due_s:
            self._dismiss(self._reader)
            self._outage.failed("hangs; check its cable and its power")
        for reader in list(self._dismissed_at_s):
            if reader.ended.is_set():
                del self._dismissed_at_s[reader]
        needs_reader = self._reader is None and not self._paused
        if needs_reader and len(self._dismissed_at_s) < MAX_HUNG_THREADS:
            self._begin_reader()

    def _begin_reader(self) -> None:
        self._before_opening()
        self._reader = _Reader(due_s=self.now_s() + FIRST_PICTURE_WITHIN_S)
        threading.Thread(target=self._run, args=[self._reader], name="camera", daemon=True).start()

    def _dismiss(self, reader: _Reader) -> None:
        with self._arrived:
            reader.dismissed.set()
            self._reader = None
            self._newest = None
        self._dismissed_at_s[reader] = self.now_s()

    # The rest runs on a reader's thread.

    def _run(self, reader: _Reader) -> None:
        while not reader.dismissed.is_set():
            try:
                self._read_until_dismissed(reader)
            except CameraError as error:
                self._wait_to_retry(reader, str(error))
            except Exception as error:  # drivers raise what they like, and this thread must live
                self._wait_to_retry(reader, f"failed: {error!r}")
        reader.ended.set()

    def _wait_to_retry(self, reader: _Reader, fault: str) -> None:
        reader.due_s = self.now_s() + FIRST_PICTURE_WITHIN_S
        if not reader.dismissed.is_set():
            wait_s = self._outage.failed(fault)
            reader.dismissed.wait(wait_s)

    def _read_until_dismissed(self, reader: _Reader) -> None:
        usable_at_s = self.now_s()
        with closing(self._driver(self)) as pictures:
            for pixels in pictures:
                if reader.dismissed.is_set():
                    return
                now_s = self.now_s()
                reader.due_s = now_s + NEXT_PICTURE_WITHIN_S
                if pixels is not None:
                    if self._is_stale(pixels, now_s):
                        continue
                    self._hand_over(reader, pixels, now_s)
                    usable_at_s = now_s
                self._frame_count += 1
                if now_s - usable_at_s > USABLE_PICTURE_WITHIN_S:
                    raise CameraError("gives frames that cannot be decoded")
        raise CameraError("stopped giving pictures")

    def _is_stale(self, pixels: Pixels, now_s: float) -> bool:
        """Raises CameraError once the camera is frozen."""
        if self._freeze_watch is None:
            return False
        self._freeze_watch.check(pixels, now_s)
        return self._skip_repeats and self._freeze_watch.has_repeated

    def _hand_over(self, reader: _Reader, pixels: Pixels, now_s: float) -> None:
        with self._arrived:
            if reader.dismissed.is_set():  # since it last looked
                return
            height_px, width_px = pixels.shape[:2]
            self._outage.works(f"gives pictures of {width_px}×{height_px}")
            if self._newest is not None:
                self.dropped += 1
            self._newest = Frame(pixels, self._frame_count, now_s)
            self._last_tick = tick_number(now_s)
            self._arrived.notify()

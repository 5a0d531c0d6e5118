"""A camera's newest frame, whatever the camera does: vanish, hang or freeze."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from mien.capture.frame import OPEN_TIMEOUT_S, READ_TIMEOUT_S, CameraError, Frame, Pictures
from mien.common.arrays import Pixels
from mien.common.outage import LONGEST_WAIT_S, Outage

CLOSE_WITHIN_S = 2.0
# Past every time-out that a driver is asked to keep. A thread that is later than this is hung.
FIRST_PICTURE_WITHIN_S = LONGEST_WAIT_S + 2 * OPEN_TIMEOUT_S + CLOSE_WITHIN_S
NEXT_PICTURE_WITHIN_S = READ_TIMEOUT_S + CLOSE_WITHIN_S
WEDGED_AFTER_S = 30.0
MAX_HUNG_THREADS = 16
FROZEN_AFTER_S = 10.0


@dataclass(eq=False)
class _Reader:
    due_s: float
    dismissed: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class _FreezeWatch:
    """A sensor's noise changes every picture, unless all of it is black or white."""

    def __init__(self) -> None:
        self._last: Pixels | None = None
        self._changed_at_s = 0.0

    def is_frozen(self, pixels: Pixels, now_s: float) -> bool:
        last, self._last = self._last, pixels
        # One row nearly always tells them apart, and spares comparing the whole.
        row = len(pixels) // 2
        same = (
            last is not None
            and np.array_equal(last[row : row + 1], pixels[row : row + 1])
            and np.array_equal(last, pixels)
        )
        if not same or pixels.min() == pixels.max():
            self._changed_at_s = now_s
        return now_s - self._changed_at_s >= FROZEN_AFTER_S


class LiveFeed:
    """Reads a camera without pause in a thread, keeps the newest frame, and reopens it for ever."""

    live = True

    def __init__(
        self, name: str, open_camera: Callable[[], Pictures], paused: bool = False
    ) -> None:
        self.dropped = 0
        self._open_camera, self._outage = open_camera, Outage(f"camera {name}")
        self._started_s, self._captured = time.monotonic(), 0
        self._newest: Frame | None = None
        self._arrived, self._freeze = threading.Condition(), _FreezeWatch()
        self._paused = paused
        self._reader: _Reader | None = None
        self._dismissed_at_s: dict[_Reader, float] = {}
        self._keep_a_reader()

    @property
    def fault(self) -> str | None:
        if self._paused:
            return "is not released yet" if self._dismissed_at_s else None
        return self._outage.fault

    @property
    def wedged(self) -> bool:
        hung_since_s = min(self._dismissed_at_s.values(), default=math.inf)
        return bool(self.fault) and self.now_s() - hung_since_s >= WEDGED_AFTER_S

    def next_frame(self, timeout_s: float) -> Frame | None:
        self._keep_a_reader()
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest is not None, timeout_s)
            frame, self._newest = self._newest, None
        return frame

    def now_s(self) -> float:
        return time.monotonic() - self._started_s

    def pause(self) -> None:
        self._paused = True
        if reader := self._reader:
            self._dismiss(reader)
            reader.ended.wait(CLOSE_WITHIN_S)

    def resume(self) -> None:
        self._paused = False

    def close(self) -> None:
        self.pause()

    def _dismiss(self, reader: _Reader) -> None:
        with self._arrived:
            reader.dismissed.set()
            self._reader = self._newest = None
        self._dismissed_at_s[reader] = self.now_s()

    def _keep_a_reader(self) -> None:
        """A thread inside a driver cannot be stopped, so a hung one is left, and another begun."""
        if self._reader and self.now_s() > self._reader.due_s:
            self._dismiss(self._reader)
            self._outage.failed("hangs; check its cable and its power")
        for reader in [known for known in self._dismissed_at_s if known.ended.is_set()]:
            del self._dismissed_at_s[reader]
        if not (self._reader or self._paused) and len(self._dismissed_at_s) < MAX_HUNG_THREADS:
            self._reader = _Reader(self.now_s() + FIRST_PICTURE_WITHIN_S)
            threading.Thread(
                target=self._run, args=[self._reader], name="camera", daemon=True
            ).start()

    def _run(self, reader: _Reader) -> None:
        while not reader.dismissed.is_set():
            try:
                self._read_until_dismissed(reader)
            except Exception as error:  # drivers raise what they like, and this thread must live
                reader.due_s = self.now_s() + FIRST_PICTURE_WITHIN_S
                if not reader.dismissed.is_set():
                    fault = str(error) if isinstance(error, CameraError) else f"failed: {error!r}"
                    reader.dismissed.wait(self._outage.failed(fault))
        reader.ended.set()

    def _read_until_dismissed(self, reader: _Reader) -> None:
        with closing(self._open_camera()) as pictures:
            for pixels in pictures:
                with self._arrived:
                    if reader.dismissed.is_set():
                        return
                    now_s = self.now_s()
                    reader.due_s = now_s + NEXT_PICTURE_WITHIN_S
                    if self._freeze.is_frozen(pixels, now_s):
                        raise CameraError("is frozen on one picture; switch it off and on")
                    self._outage.works("gives pictures")
                    self.dropped += self._newest is not None
                    self._newest = Frame(pixels, self._captured, now_s)
                    self._captured += 1
                    self._arrived.notify()
        raise CameraError("stopped giving pictures")

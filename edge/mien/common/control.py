"""What a running device can be told, and what it says about itself.

The loop, the live page and MQTT all speak of these, so they live below all three.
"""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Literal, get_args

from mien.common.limits import MAX_COMMANDS_PER_S
from mien.common.outage import ThrottledLog

Command = Literal["pause", "resume", "recalibrate"]
COMMANDS: dict[str, Command] = {command: command for command in get_args(Command)}

Mode = Literal["running", "paused", "no_camera"]
# Why a board analyses only the frames that alerts need, though more are wanted.
ShedCause = Literal["slow", "hot"]
# Why somebody may be in front of a working camera, and yet be in no result.
BlindSpot = Literal["dark", "crowded"]


@dataclass(frozen=True)
class DeviceStatus:
    """How the loop is doing. Its counts and sums begin with the run. `is_last` ends it."""

    mode: Mode
    blind_spot: BlindSpot | None = None
    camera_fault: str | None = None
    disk_fault: str | None = None
    shed_cause: ShedCause | None = None
    analysed_frames: int = 0
    dropped_frames: int = 0
    latency_sum_s: float = 0.0
    is_last: bool = False


class CommandQueue:
    """Commands on their way to the loop. Any thread may `put` one."""

    def __init__(self) -> None:
        self._waiting: deque[Command] = deque(maxlen=len(COMMANDS))
        self._lock = threading.Lock()
        self._taken_at_s = -math.inf
        self._log = ThrottledLog()

    def put(self, command: Command) -> None:
        with self._lock:
            # Repeats are merged, so that no flood of them can push out the last pause or resume.
            if self._waiting and self._waiting[-1] == command:
                return
            if len(self._waiting) == self._waiting.maxlen:
                self._log.warn("commands come too fast; the oldest are dropped")
            self._waiting.append(command)

    def take(self) -> Command | None:
        """Gives few a second, since each may write to the card and reopen the camera."""
        now_s = time.monotonic()
        with self._lock:
            if not self._waiting or now_s - self._taken_at_s < 1 / MAX_COMMANDS_PER_S:
                return None
            self._taken_at_s = now_s
            return self._waiting.popleft()

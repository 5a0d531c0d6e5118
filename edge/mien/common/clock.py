"""The wall clock, which on a board without a battery is wrong until it has been synchronized."""

import ctypes
import sys
import time
from datetime import date, datetime, timezone, tzinfo
from functools import cache

from mien.common.outage import ThrottledLog

MINUTE_S = 60
DAY_S = 24 * 3600
LAST_TIME_S = 2**35  # in the year 3058
JUMP_S = 5.0
_TIME_ERROR = 5  # what adjtimex(2) returns while the clock is not synchronized
_TIMEX_BYTES = 512  # more than struct timex needs; all zero means "only read"


def wall_s() -> float:
    return time.time()


def local_time(at_s: float, zone: tzinfo | None) -> datetime:
    """With no `zone`, the system's."""
    return datetime.fromtimestamp(at_s, timezone.utc).astimezone(zone)


def local_now(zone: tzinfo | None) -> datetime:
    return local_time(time.time(), zone)


def utc_stamp(at_s: float) -> str:
    return local_time(at_s, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def utc_now() -> str:
    return utc_stamp(time.time())


def midnight_s(day: date, zone: tzinfo | None) -> float:
    """When `day` begins. With no `zone`, in the system's."""
    return datetime(day.year, day.month, day.day, tzinfo=zone).timestamp()


def epoch_s(stamp: str) -> float:
    return datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp()


def seconds_since(stamp: str) -> float:
    return max(0.0, time.time() - epoch_s(stamp))


def seconds_between(earlier: str, later: str) -> float:
    return max(0.0, epoch_s(later) - epoch_s(earlier))


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def clock_synced() -> bool:
    """Whether the kernel vouches for the clock. Only Linux is asked."""
    if sys.platform != "linux":
        return False
    state: int = _libc().adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES))
    return state not in (-1, _TIME_ERROR)


class JumpWatch:
    """Notices when the wall clock is set. Nothing but the stamps depends on that clock."""

    def __init__(self) -> None:
        self._offset_s = time.time() - time.monotonic()
        self._log = ThrottledLog()
        self._last_jump_s: float | None = None

    def last_jump_s(self) -> float | None:
        offset_s = time.time() - time.monotonic()
        jump_s = offset_s - self._offset_s
        if abs(jump_s) >= JUMP_S:
            self._last_jump_s = round(jump_s, 1)
            self._log.warn(f"the clock jumped by {jump_s:+.0f} s; durations are not affected")
        self._offset_s = offset_s
        return self._last_jump_s

"""A while for which alerts are held back. No wrong clock can make it last longer in one run."""

import re
import time
from typing import NamedTuple

from mien.common.clock import DAY_S, MINUTE_S, utc_stamp, wall_s
from mien.common.errors import MienError

LONGEST_SNOOZE_S = 7 * DAY_S
_SECONDS_IN_UNIT = {
    **dict.fromkeys(["", "m", "min", "mins", "minute", "minutes"], MINUTE_S),
    **dict.fromkeys(["h", "hour", "hours"], 60 * MINUTE_S),
    **dict.fromkeys(["d", "day", "days"], DAY_S),
}
_LENGTH = re.compile(r"(?P<number>\d+(?:[.,]\d+)?) ?(?P<unit>[a-z]*)")


def parse_snooze_s(text: str) -> float:
    """A bare number is minutes, and "off" is 0."""
    if text.lower() == "off":
        return 0.0
    found = _LENGTH.fullmatch(text.lower())
    if not found or found["unit"] not in _SECONDS_IN_UNIT:
        raise MienError("snooze: want minutes, a length such as 2 hours, or off")
    number = float(found["number"].replace(",", "."))
    length_s = number * _SECONDS_IN_UNIT[found["unit"]]
    if length_s > LONGEST_SNOOZE_S:
        raise MienError("snooze: want 7 days at most; to stop for longer, send pause")
    return length_s


class Snooze(NamedTuple):
    """It is over as soon as either clock says so: an alert too many is the safer mistake."""

    length_s: float
    until_s: float
    deadline_s: float  # by the monotonic clock

    @classmethod
    def until(cls, until_s: float, length_s: float) -> "Snooze":
        # After a power cut, the wall clock may be days behind.
        left_s = min(until_s - wall_s(), length_s)
        return cls(length_s, until_s, time.monotonic() + left_s)

    @property
    def is_over(self) -> bool:
        return wall_s() >= self.until_s or time.monotonic() >= self.deadline_s

    @property
    def until_stamp(self) -> str:
        return utc_stamp(self.until_s)

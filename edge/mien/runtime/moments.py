"""Each turn of the loop as a stretch of activity, from which minutes and days are added up."""

import time

from mien.analysis.room import AttendanceWatch, highest_score, nearest_expression
from mien.common.clock import wall_s
from mien.common.control import DeviceStatus
from mien.history.records import Activity
from mien.runtime.sink import PeopleSink

# A longer turn means that the loop stood still, and so watched nothing.
LONGEST_MOMENT_S = 2.0


class MomentSink(PeopleSink):
    def __init__(self) -> None:
        super().__init__()
        self._attendance = AttendanceWatch()
        self._turned_at_s = time.monotonic()

    def on_erase(self) -> None:
        self._attendance = AttendanceWatch()

    def _moment(self, status: DeviceStatus) -> Activity | None:
        """The time since the last call, or None if there were no pictures."""
        now_s = time.monotonic()
        length_s = min(now_s - self._turned_at_s, LONGEST_MOMENT_S)
        self._turned_at_s = now_s
        people = self._people_in_view(status)
        presence, doubt = self._attendance.see(status.mode, people, status.blind_spot, now_s)
        if presence is None or status.is_last:
            return None
        # A picture that is too dark to show anybody is no proof of an empty room.
        is_watched = presence or not doubt
        return Activity(
            start_s=wall_s(),
            watched_s=length_s if is_watched else 0.0,
            present_s=length_s if presence else 0.0,
            judged_s=length_s if presence and not doubt else 0.0,
            score=highest_score(people),
            expression=nearest_expression(people),
            cause=doubt,
            cause_s=length_s if doubt else 0.0,
        )

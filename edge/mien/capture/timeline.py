"""The time of each frame in a file, and what a user should be told about those times."""

from collections.abc import Callable
from typing import NamedTuple

from mien.analysis.records.observation import MAX_GAP_S
from mien.common.text import counted
from mien.common.times import clock_text

Report = Callable[[str], None]
Wanted = Callable[[float], bool]

# A clock that runs back by more than this was set again. A smaller step is one frame's bad stamp.
RESTART_S = 1.0
MOST_GAPS_NAMED = 3


def every_frame(t: float) -> bool:
    return True


def is_gap(step_s: float) -> bool:
    """Whether two frames are so far apart that the time between them was not watched."""
    return step_s > MAX_GAP_S


def span_text(start_s: float, end_s: float) -> str:
    start = clock_text(start_s)
    end = clock_text(end_s)
    return f"at {start}" if start == end else f"from {start} to {end}"


class _Restart(NamedTuple):
    t: float
    earlier_shift_s: float


class Timeline:
    """Turns a file's timestamps into times that always rise, and counts the frames.

    `t` and `index` are the latest frame's.
    """

    def __init__(self, wanted: Wanted = every_frame) -> None:
        self._wanted = wanted
        self._shift_s = 0.0
        self._gaps: list[tuple[float, float]] = []
        self._restarts: list[_Restart] = []
        self.index = -1
        self.t = 0.0

    def advance(self, stamp_s: float | None, period_s: float) -> None:
        """Move to the next frame. One with no usable stamp comes `period_s` after the last."""
        self.index += 1
        if self.index == 0:
            self.t = max(stamp_s or 0.0, 0.0)
            return
        before_s = self.t
        self.t = self._time_of(stamp_s, period_s)
        if is_gap(self.t - before_s):
            self._gaps.append((before_s, self.t))

    def _time_of(self, stamp_s: float | None, period_s: float) -> float:
        expected_s = self.t + period_s
        if stamp_s is None:
            return expected_s
        if self._restart_was_false(stamp_s):
            self._shift_s = self._restarts.pop().earlier_shift_s
        stated_s = self.shifted(stamp_s)
        if stated_s > self.t:
            return stated_s
        if self.t - stated_s > RESTART_S:
            self._restarts.append(_Restart(expected_s, self._shift_s))
            self._shift_s = expected_s - stamp_s
            return expected_s
        # Half a period, so that the stamps that follow catch up.
        return self.t + period_s / 2

    def _restart_was_false(self, stamp_s: float) -> bool:
        """After a hole, a decoder may give a frame from before it. The old clock then goes on."""
        if not self._restarts:
            return False
        restart = self._restarts[-1]
        is_recent = self.t - restart.t < RESTART_S
        behind_s = self.t - (stamp_s + restart.earlier_shift_s)
        return is_recent and behind_s < RESTART_S

    def shifted(self, stamp_s: float) -> float:
        """The time that a stamp stands for, since the clock last started."""
        return stamp_s + self._shift_s

    def is_wanted(self) -> bool:
        return self._wanted(self.t)

    def warnings(self) -> list[str]:
        warnings = []
        is_slow = len(self._gaps) > self.index / 2 > 0
        if is_slow:
            warnings.append(self._slowness_text())
        elif self._gaps:
            warnings.append(self._gaps_text())
        if self._restarts:
            warnings.append(
                f"its clock starts again at {clock_text(self._restarts[0].t)}, as when recordings"
                " are joined; the times after that are counted on from there"
            )
        return warnings

    def _slowness_text(self) -> str:
        step_s = sum(end_s - start_s for start_s, end_s in self._gaps) / len(self._gaps)
        return (
            f"it is too slow to judge anxiety: it has a frame every {step_s:.1f} s,"
            f" and that takes one at least every {MAX_GAP_S:g} s"
        )

    def _gaps_text(self) -> str:
        named = ", ".join(span_text(*gap) for gap in self._gaps[:MOST_GAPS_NAMED])
        more = ", and later" if len(self._gaps) > MOST_GAPS_NAMED else ""
        return f"it has {counted(len(self._gaps), 'gap')} with no frames, {named}{more}"

"""Stretches of time in which a face was measured without a break, and intervals within them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mien.common.arrays import Bools, Floats, Ints
from mien.study.measures.series import Series

# Measures are interpolated to this rate, so that no rule depends on the video's own.
SAMPLES_A_SECOND = 100
# A shorter run cannot hold a whole sign, and would only water a rate down.
SHORTEST_RUN_S = 1.0


class Pace(NamedTuple):
    """How far apart measurements may lie: around a lone drop, otherwise, and on average."""

    lone_step_s: float
    longest_step_s: float
    mean_step_s: float


@dataclass(frozen=True, eq=False)
class Run:
    """`values` are a measure's, at the times `t`, which are evenly spaced."""

    t: Floats
    values: Floats

    @property
    def ends_s(self) -> tuple[float, float]:
        return float(self.t[0]), float(self.t[-1])

    def intervals(self, *, reached: Bools, held: Bools, bridge_s: float = 0.0) -> Floats:
        """The ends, (intervals, 2), of each stretch that is `held` and somewhere `reached`.

        Two with less than `bridge_s` between them are one.
        """
        firsts, stops = _stretches(held)
        reached_so_far = np.concatenate([[0], np.cumsum(reached)])
        is_real = reached_so_far[stops] > reached_so_far[firsts]
        starts_s = self.t[firsts[is_real]]
        ends_s = self.t[np.minimum(stops[is_real], len(self.t) - 1)]
        bridged = np.flatnonzero(starts_s[1:] - ends_s[:-1] < bridge_s)
        return np.column_stack([np.delete(starts_s, bridged + 1), np.delete(ends_s, bridged)])


def runs_of(track: Series, values: Floats, pace: Pace) -> Iterator[Run]:
    """`values` has one for each of the track's faces, and NaN where there is none."""
    by_frame = np.full(len(track.t), np.nan)
    by_frame[track.faces["frame"]] = values
    is_measured = np.isfinite(by_frame)
    is_watched = _with_lapses_filled(is_measured, track.t, pace) & _keeps_pace(track, pace)
    for first, stop in zip(*_stretches(is_watched), strict=True):
        start_s = track.t[first]
        end_s = track.t[stop - 1] + track.length_s[stop - 1]
        frames = first + np.flatnonzero(is_measured[first:stop])
        if SHORTEST_RUN_S <= end_s - start_s <= len(frames) * pace.mean_step_s:
            t = np.linspace(start_s, end_s, round((end_s - start_s) * SAMPLES_A_SECOND) + 1)
            yield Run(t, np.interp(t, track.t[frames], by_frame[frames]))


def _with_lapses_filled(is_measured: Bools, t: Floats, pace: Pace) -> Bools:
    """A face that is lost for a moment breaks no run, or one sign across it would count as two."""
    filled = is_measured.copy()
    firsts, stops = _stretches(is_measured)
    for lost, found in zip(stops[:-1], firsts[1:], strict=True):
        filled[lost:found] = t[found] - t[lost - 1] <= pace.lone_step_s
    return filled


def _keeps_pace(track: Series, pace: Pace) -> Bools:
    """For each frame. A lone drop breaks no run, since each break loses the sign that it cuts."""
    steps_s = np.diff(track.t, append=track.end_s)
    is_short = steps_s <= pace.longest_step_s
    padded = np.pad(is_short, 1)
    is_lone = padded[:-2] & padded[2:] & (steps_s <= pace.lone_step_s)
    return np.asarray(is_short | is_lone)


def _stretches(is_on: Bools) -> tuple[Ints, Ints]:
    """The first index of each, and the one after its last."""
    edges = np.flatnonzero(np.diff(is_on, prepend=False, append=False))
    return edges[::2], edges[1::2]

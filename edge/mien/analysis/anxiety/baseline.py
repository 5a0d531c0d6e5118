"""A person's own usual face, against which every window is judged."""

import math

import numpy as np

from mien.analysis.anxiety.grid import HEAD
from mien.analysis.records.observation import GRID_S
from mien.common.arrays import Floats

LEARN_S = 8.0
# A face that has looked tense for this long, from the moment it came, is taken to rest that way.
PATIENCE_S = 180.0
OVERLAPPING = 4
FOLLOW_S = 120.0
# Nearly all of the cascade's examples lie this close to their baseline's yaw and pitch. Further
# off, a calm face looks different enough to pass for a fearful one.
REACH_DEG = 15.0
MAX_DIRECTIONS = 32


def turn_deg(sample: Floats, other: Floats) -> float:
    """How far apart two samples' heads point, in yaw and pitch."""
    return math.dist(sample[HEAD][:2], other[HEAD][:2])


class Baseline:
    """One learnt with a hand at the face is `partial`, until it has been learnt without.

    One that the user chose is `fixed`.
    """

    def __init__(self, first_window_mean: Floats) -> None:
        self.mean: Floats | None = None
        self.partial = self.fixed = False
        self.anchor = first_window_mean  # its direction does not drift
        self._collected: list[Floats] = []
        self._uncovered: list[Floats] = []
        self._refused_s = 0.0

    def learn(self, window_mean: Floats, looks_tense: bool, covered: bool = False) -> None:
        """Take one grid point's window while there is no `mean` yet, or only a partial one."""
        if looks_tense and self._refused_s < PATIENCE_S:
            self._refused_s += GRID_S
            # The windows just before it overlap the same tension, and scored only a little lower.
            del self._collected[-OVERLAPPING:], self._uncovered[-OVERLAPPING:]
            return
        self._collected += [window_mean] * (self.mean is None)
        self._uncovered += [window_mean] * (not covered)
        for windows, partial in ((self._collected, True), (self._uncovered, False)):
            if len(windows) * GRID_S >= LEARN_S:
                self.anchor, self.partial = np.mean(windows, axis=0), partial
                self.mean = self.anchor.copy()
                windows.clear()

    def follow(self, window_mean: Floats) -> None:
        """Drift with the light and the posture. Call it for calm windows only."""
        if self.mean is not None and not self.fixed:
            self.mean += (window_mean - self.mean) * (GRID_S / FOLLOW_S)


class Baselines:
    """One baseline for each direction in which a person holds their head."""

    def __init__(self, resting: Floats | None = None) -> None:
        self._learnt: list[Baseline] = []
        self._learning: list[Baseline] = []
        if resting is not None:
            self._learnt.append(chosen := Baseline(resting))
            chosen.mean, chosen.fixed = resting, True

    def nearest(self, window_mean: Floats, reach_deg: float = REACH_DEG) -> Baseline | None:
        return _nearest(self._learnt, window_mean, reach_deg)

    def learn(self, window_mean: Floats, looks_tense: bool, covered: bool) -> None:
        """Take a window that no learnt baseline reaches."""
        # The first takes every direction, so that a restless head is ready as soon as a still one.
        baseline = _nearest(self._learning, window_mean, REACH_DEG if self._learnt else math.inf)
        if baseline is None:
            self._learning.append(baseline := Baseline(window_mean))
        baseline.learn(window_mean, looks_tense, covered)
        if baseline.mean is not None:
            self._learning.remove(baseline)
            self._learnt = [*self._learnt, baseline][-MAX_DIRECTIONS:]


def _nearest(baselines: list[Baseline], window_mean: Floats, reach_deg: float) -> Baseline | None:
    found = min(
        baselines, key=lambda baseline: turn_deg(baseline.anchor, window_mean), default=None
    )
    return found if found and turn_deg(found.anchor, window_mean) <= reach_deg else None

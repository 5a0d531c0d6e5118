"""One track's way from Observations to a status and to events."""

import math
from collections import deque
from statistics import fmean

import numpy as np

from mien.analysis.anxiety.baseline import REACH_DEG, Baselines, turn_deg
from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.grid import Grid
from mien.analysis.anxiety.judgement import Judgement, is_covered
from mien.analysis.anxiety.policy import CLEAR_LEVEL, AlertPolicy, Sensitivity
from mien.analysis.anxiety.windows import WINDOW_SAMPLES
from mien.analysis.records.events import Cause, Event
from mien.analysis.records.observation import Observation
from mien.analysis.records.results import Anxiety
from mien.common.arrays import Floats

# A newcomer looks tense by the score against the typical person's baseline. Many resting faces do
# for their shape alone, so the expression must agree.
TENSE_SCORE, FACING_DEG, LEAST_EASE = 0.45, 25.0, 0.4


class Monitor:
    def __init__(
        self,
        cascade: Cascade,
        track: int,
        sensitivity: Sensitivity = "normal",
        resting: Floats | None = None,
    ) -> None:
        self._cascade, self._resting = cascade, resting
        self._grid, self._baselines = Grid(), Baselines(resting)
        self._policy = AlertPolicy(track, sensitivity)
        self._window: deque[Floats] = deque(maxlen=WINDOW_SAMPLES)
        self._eases: deque[float] = deque(maxlen=WINDOW_SAMPLES)
        self._scored, self._reason = False, ""

    @property
    def anxiety(self) -> Anxiety:
        """As of the last observation. With no full window, as after a gap, there is no score."""
        level = self._policy.level if self._scored else None
        if self._policy.open:
            return Anxiety("alert", level, reason=self._reason)
        if level is None:
            return Anxiety("calibrating")
        if level >= CLEAR_LEVEL:
            return Anxiety("elevated", level, reason=self._reason)
        return Anxiety("calm", level)

    def observe(self, observation: Observation, t: float) -> list[Event]:
        if not self._grid.continues_at(t):
            self._window.clear()
            self._scored = False
        events = []
        for at_s, sample in self._grid.add(observation, t):
            self._window.append(sample)
            self._eases.append(observation.calm_share)
            if len(self._window) == WINDOW_SAMPLES:
                events += self._judge(np.array(self._window), at_s)
        return events

    def expire(self, t: float, in_view: bool = True) -> list[Event]:
        events = self._policy.expire(t, in_view)
        if any(event.cause == "timeout" for event in events):
            # So long a change is more likely a lamp or new glasses than a mood.
            self._baselines, self._scored = Baselines(self._resting), False
        return events

    def end(self, cause: Cause, t: float) -> list[Event]:
        return self._policy.end(cause, t)

    def _judge(self, samples: Floats, t: float) -> list[Event]:
        window_mean, covered = samples.mean(axis=0), is_covered(samples)
        baseline = self._baselines.nearest(window_mean, math.inf)
        if baseline is None or baseline.mean is None:
            typical = self._cascade.typical_baseline
            comparable = turn_deg(typical, window_mean) <= FACING_DEG
            score = Judgement(self._cascade, samples, typical, covered).score
            looks_tense = comparable and score >= TENSE_SCORE and fmean(self._eases) < LEAST_EASE
            self._baselines.learn(window_mean, looks_tense, covered)
            self._scored = False
            return []
        judgement = Judgement(self._cascade, samples, baseline.mean, covered or baseline.partial)
        # Nothing is learnt during an alert, wherever the head turns. A hand upsets the head's pose.
        if turn_deg(baseline.anchor, window_mean) > REACH_DEG and not (
            self._policy.open or covered
        ):
            self._baselines.learn(window_mean, False, covered)
            if judgement.score >= CLEAR_LEVEL:  # the turn itself may have done that
                self._scored = False
                return []
        elif max(judgement.score, self._policy.level) < CLEAR_LEVEL and not self._policy.open:
            if baseline.partial:
                baseline.learn(window_mean, False, covered)
            elif not covered:
                baseline.follow(window_mean)
        if judgement.score >= CLEAR_LEVEL:
            self._reason = judgement.reason()
        self._scored = True
        return self._policy.step(judgement.score, self._reason, t)

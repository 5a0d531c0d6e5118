"""One track's way from Observations to a status and to events."""

from mien.analysis.anxiety.baseline import Baseline
from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.judgement import Judgement
from mien.analysis.anxiety.policy import CLEAR_LEVEL, AlertPolicy, Sensitivity
from mien.analysis.anxiety.windows import SlidingWindow, Window
from mien.analysis.records.events import Event
from mien.analysis.records.observation import Observation, Obstruction
from mien.analysis.records.results import Anxiety
from mien.common.arrays import Floats


class Monitor:
    """An obstructed face can raise or hold an alert, but is never calm: a sign may be hidden."""

    def __init__(
        self,
        cascade: Cascade,
        track: int,
        sensitivity: Sensitivity = "normal",
        resting: Floats | None = None,
    ) -> None:
        self._cascade = cascade
        self._windows = SlidingWindow()
        self._baseline = Baseline(cascade.typical_baseline, resting)
        self.policy = AlertPolicy(track, sensitivity)
        # The last window's, if it counted.
        self._judgement: Judgement | None = None
        self._obstruction: Obstruction | None = None
        self._reason = ""

    @property
    def anxiety(self) -> Anxiety:
        """As of the last observation."""
        judgement = self._judgement
        score = self.policy.level if judgement else None
        personal = judgement.personal if judgement else None
        if self.policy.open:
            return Anxiety("alert", score, reason=self._reason, personal=personal)
        if self._obstruction:
            return Anxiety("unknown", code=self._obstruction)
        if judgement is None:
            return Anxiety("calibrating")
        if self.policy.is_raised:
            return Anxiety("elevated", score, reason=self._reason, personal=personal)
        return Anxiety("calm", score, personal=personal)

    def observe(self, observation: Observation, t: float) -> list[Event]:
        events = []
        for window in self._windows.add(observation, t):
            events += self._judge(window)
        if not self._windows.is_full:
            self._judgement = None
            self._obstruction = observation.obstruction
        return events

    def _judge(self, window: Window) -> list[Event]:
        judgement = Judgement(self._cascade, window, self._baseline.reference_for(window))
        shows_signs = judgement.score >= CLEAR_LEVEL
        is_whole = window.obstruction is None
        is_calm = is_whole and not shows_signs and not self.policy.is_raised
        self._baseline.update(window, is_calm=is_calm)

        self._obstruction = window.obstruction
        if not (is_whole or shows_signs):
            self._judgement = None
            return []
        self._judgement = judgement
        if shows_signs:
            self._reason = judgement.reason()
        return self.policy.step(judgement.score, self._reason, window.t, may_lower=is_whole)

"""One track's way from Observations to a status and to events."""

from dataclasses import replace

from mien.analysis.anxiety.baseline import Baseline
from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.corrector import Corrector
from mien.analysis.anxiety.policy import CLEAR_LEVEL, AlertPolicy
from mien.analysis.anxiety.scoring import WindowScore, score_window
from mien.analysis.anxiety.stretch import RaisedWindow, StretchRecorder
from mien.analysis.anxiety.windows import SlidingWindow, Window
from mien.analysis.records.events import Event, reason_of
from mien.analysis.records.observation import Observation, Obstruction
from mien.analysis.records.results import Anxiety
from mien.common.arrays import Floats
from mien.common.control import Sensitivity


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
        self.baseline = Baseline(cascade.typical_baseline, resting)
        self.policy = AlertPolicy(track, sensitivity)
        self.stretches = StretchRecorder()
        self._last_score: WindowScore | None = None
        self._obstruction: Obstruction | None = None
        self._signs: dict[str, float] = {}

    def anxiety_at(self, t: float) -> Anxiety:
        """As of the last observation. After a gap, its score no longer holds."""
        last = self._last_score if self._windows.continues_at(t) else None
        level = self.policy.level if last else None
        personal = last.personal if last else None
        if self.policy.open:
            return Anxiety("alert", level, reason=reason_of(self._signs), personal=personal)
        if self._obstruction:
            return Anxiety("unknown", code=self._obstruction)
        if last is None:
            return Anxiety("calibrating")
        if self.policy.is_raised:
            return Anxiety("elevated", level, reason=reason_of(self._signs), personal=personal)
        return Anxiety("calm", level, personal=personal)

    def observe(
        self, observation: Observation, t: float, corrector: Corrector | None = None
    ) -> list[Event]:
        events = []
        for window in self._windows.add(observation, t):
            self._obstruction = window.obstruction
            events += self._judge(window, corrector)
        if not self._windows.is_full:
            self._obstruction = observation.obstruction
            self._last_score = None
        return events

    def dismiss(self, t: float) -> list[Event]:
        """End the open alert as a wrong one. The rest of its scene is as wrong as its beginning."""
        self.stretches.prolong(t)
        return self.policy.cut_short("restarted", t)

    def take_over_alert(self, earlier: "Monitor") -> None:
        """From the Monitor that this same person had before they were lost from sight."""
        self.policy = earlier.policy
        self.stretches = earlier.stretches
        self._signs = self._signs or earlier._signs

    def _judge(self, window: Window, corrector: Corrector | None) -> list[Event]:
        """A window that is calm only by a correction is no calm face to learn the baseline from."""
        reference = self.baseline.reference_for(window)
        scored = score_window(self._cascade, window, reference)
        self.baseline.update(window, is_calm=self._is_calm(window, scored))
        corrected = scored
        if corrector:
            corrected = replace(scored, score=corrector.corrected(scored.score, window))
        events = self._count(window, corrected)
        # What a mark has silenced is no part of a later alert, whose verdict might undo that mark.
        is_prolonged = self.stretches.is_prolonged_at(window.t)
        if _shows_signs(scored if is_prolonged else corrected):
            self.stretches.add(RaisedWindow.of(window, reference, scored.score), window.t)
        self.stretches.follow(self.policy.open)
        return events

    def _is_calm(self, window: Window, scored: WindowScore) -> bool:
        return window.obstruction is None and not _shows_signs(scored) and not self.policy.is_raised

    def _count(self, window: Window, scored: WindowScore) -> list[Event]:
        if _tells_nothing(window, scored):
            self._last_score = None
            return []
        self._last_score = scored
        if _shows_signs(scored):
            self._signs = scored.signs()
        is_whole = window.obstruction is None
        may_start = not self.stretches.is_prolonged_at(window.t)
        return self.policy.step(
            scored.score, self._signs, window.t, may_lower=is_whole, may_start=may_start
        )


def _shows_signs(scored: WindowScore) -> bool:
    return scored.score >= CLEAR_LEVEL


def _tells_nothing(window: Window, scored: WindowScore) -> bool:
    return window.obstruction is not None and not _shows_signs(scored)

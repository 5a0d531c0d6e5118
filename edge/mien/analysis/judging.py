"""The second half of the analysis: observations in, statuses and events out.

It sees no pixel and reads no clock, so frames that were observed once can be judged again.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.corrector import Corrector
from mien.analysis.anxiety.monitor import Monitor
from mien.analysis.anxiety.stretch import Stretch
from mien.analysis.records.events import Cause, Event
from mien.analysis.records.frames import ObservedFace, ObservedFrame
from mien.analysis.records.results import Anxiety, Face, Result
from mien.common.arrays import Floats
from mien.common.control import Sensitivity

CAMERA_LOST_S = 5.0


class Judge:
    """Keeps a Monitor for each track. With no `cascade`, it raises no alert.

    A `resting` sample is the baseline of every track until `close`. The `corrector` holds what the
    user has said of earlier alerts.
    """

    def __init__(self, cascade: Cascade | None, sensitivity: Sensitivity = "normal") -> None:
        self._cascade = cascade
        self._sensitivity = sensitivity
        self._monitors: dict[int, Monitor] = {}
        self._in_view: set[int] = set()
        self._now_s = -math.inf
        self._last_frame_s = -math.inf
        self.resting: Floats | None = None
        self.corrector: Corrector | None = None

    def step(self, frame: ObservedFrame) -> Result:
        events = self.advance_to(frame.t)
        self._last_frame_s = frame.t
        for newcomer, known in frame.merged:
            events += self._merge(newcomer, known)

        faces = []
        for observed in frame.faces:
            events += self._observe(observed, frame.t)
            faces.append(replace(observed.face, anxiety=self._anxiety(observed, frame.t)))
        self._in_view = {face.track for face in faces}

        for track in self._monitors.keys() - frame.remembered:
            events += self._monitors.pop(track).policy.end("left", frame.t)

        faces.sort(key=_area_px, reverse=True)
        settled = frozenset(observed.face.track for observed in frame.faces if observed.settled)
        return Result(frame.t, frame.size, tuple(faces), tuple(events), frame.merged, settled)

    def replay(self, frames: Iterable[ObservedFrame]) -> Iterator[Result]:
        return map(self.step, frames)

    def advance_to(self, t: float) -> list[Event]:
        """Let time pass with no frame, so that a dead camera ends its alerts."""
        self._now_s = max(self._now_s, t)
        if t - self._last_frame_s >= CAMERA_LOST_S:
            return self._end_all("camera_lost")
        events = []
        for track, monitor in self._monitors.items():
            events += monitor.policy.expire(t, in_view=track in self._in_view)
        return events

    def close(self, cause: Cause = "stopped") -> list[Event]:
        """End every open alert. The next `step` begins a new recording, with any `t`."""
        events = self._end_all(cause)
        self._monitors = {}
        self.resting = None
        self._now_s = -math.inf
        self._last_frame_s = -math.inf
        return events

    def set_sensitivity(self, sensitivity: Sensitivity) -> None:
        """From the next window on. An alert that is open goes on."""
        self._sensitivity = sensitivity
        for monitor in self._monitors.values():
            monitor.policy.sensitivity = sensitivity

    def start_baseline(self, track: int, resting: Floats) -> None:
        """From a resting face that was remembered."""
        if track in self._monitors:
            self._monitors[track].baseline.start_from(resting)

    def stretch_of(self, alert_id: str) -> Stretch | None:
        """While it is growing: until the alert ends, or if that was dismissed, its scene."""
        monitor = self._monitor_of(alert_id)
        if monitor and (monitor.policy.open or monitor.stretches.is_prolonged_at(self._now_s)):
            return monitor.stretches.latest
        return None

    def dismiss(self, alert_id: str) -> list[Event]:
        """End this alert, if it is open."""
        monitor = self._monitor_of(alert_id)
        return monitor.dismiss(self._now_s) if monitor and monitor.policy.open else []

    def _monitor_of(self, alert_id: str) -> Monitor | None:
        monitors = self._monitors.values()
        return next((each for each in monitors if each.stretches.alert_id == alert_id), None)

    def _merge(self, newcomer: int, known: int) -> list[Event]:
        """They go on as one, under the known track and with its baseline.

        An open alert goes on too. If both have one, the earlier ends.
        """
        if newcomer not in self._monitors:
            return []
        earlier = self._monitors.get(known)
        monitor = self._monitors.pop(newcomer)
        monitor.policy.move_to(known)
        self._monitors[known] = monitor
        if earlier is None:
            return []
        monitor.baseline = earlier.baseline
        if earlier.policy.open and not monitor.policy.open:
            monitor.take_over_alert(earlier)
            return []
        return earlier.policy.end("left", self._now_s)

    def _observe(self, observed: ObservedFace, t: float) -> list[Event]:
        if self._cascade is None or observed.unreadable:
            return []
        track = observed.face.track
        if track not in self._monitors:
            self._monitors[track] = Monitor(self._cascade, track, self._sensitivity, self.resting)
        # A face that has not settled may be a stranger's, or the portrait of a frightened one.
        if observed.observation is None or not observed.settled:
            return []
        return self._monitors[track].observe(observed.observation, t, self.corrector)

    def _anxiety(self, observed: ObservedFace, t: float) -> Anxiety | None:
        if observed.unreadable:
            return Anxiety("unknown", code=observed.unreadable)
        if self._cascade is None:
            return None
        monitor = self._monitors[observed.face.track]
        if not (observed.settled or monitor.policy.open):
            return Anxiety("calibrating")
        return monitor.anxiety_at(t)

    def _end_all(self, cause: Cause) -> list[Event]:
        events = []
        for monitor in self._monitors.values():
            events += monitor.policy.end(cause, self._now_s)
        return events


def _area_px(face: Face) -> int:
    _, _, width_px, height_px = face.box
    return width_px * height_px

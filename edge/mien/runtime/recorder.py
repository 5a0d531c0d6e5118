"""The sink that writes the history, and says when it goes to the disk."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mien.analysis.records.events import Event
from mien.analysis.records.rule_events import RuleEvent
from mien.common.clock import JUMP_S, clock_synced, wall_s
from mien.common.control import DeviceStatus, Muted
from mien.history.records import Alert
from mien.history.store import History
from mien.runtime.moments import MomentSink
from mien.runtime.requests import FileRequest
from mien.runtime.saver import RETRY_DISK_EVERY_S

# Each save costs the card some 30 KB, however little it holds.
SAVE_EVERY_S = 1200.0


class _StartingClock:
    """A board with no battery starts with a stale clock, which jumps at its first sync.

    Until then, and for one interval between saves at most, the history's times are provisional.
    """

    def __init__(self) -> None:
        self.is_settled = clock_synced()
        self._started_at_s = time.monotonic()
        self._offset_s = wall_s() - self._started_at_s

    def correction_s(self) -> float:
        """What to add to the times that were noted so far."""
        if self.is_settled:
            return 0.0
        now_s = time.monotonic()
        self.is_settled = clock_synced() or now_s - self._started_at_s >= SAVE_EVERY_S
        jump_s = wall_s() - now_s - self._offset_s
        if abs(jump_s) < JUMP_S:
            return 0.0
        self._offset_s += jump_s
        return jump_s


class Recorder(MomentSink):
    def __init__(self, history: History, folder: Path, muted: Callable[[], Muted | None]) -> None:
        super().__init__()
        self._history = history
        self._muted = muted
        self._request = FileRequest(folder, "save")
        self._saved_at_s = time.monotonic()
        self._clock = _StartingClock()
        # Those that are open, and until the clock has settled, those that have ended too.
        self._alerts: dict[str, Alert] = {}

    def disk_fault(self) -> str | None:
        return self._history.fault

    def on_events(self, events: Sequence[Event]) -> None:
        self._follow_clock()
        for event in events:
            alert = self._alert_after(event)
            self._note(replace(alert, score=event.score, reason=event.reason, signs=event.signs))
        self._save()

    def on_rule_events(self, events: Sequence[RuleEvent]) -> None:
        """They wait for the next save, since a rule may hold hundreds of times a day."""
        self._follow_clock()
        for event in events:
            self._note(replace(self._alert_after(event), rule=event.rule))

    def on_status(self, status: DeviceStatus) -> None:
        self._follow_clock()
        if moment := self._moment(status):
            self._history.add_moment(moment)
        wait_s = RETRY_DISK_EVERY_S if self._history.fault else SAVE_EVERY_S
        if status.is_last:
            self._history.save_everything()
        elif self._request.is_new():
            self._history.save_everything()
            self._request.confirm()
        elif time.monotonic() - self._saved_at_s >= wait_s:
            self._saved_at_s = time.monotonic()
            self._save()

    def on_erase(self) -> None:
        super().on_erase()
        self._alerts = {}
        self._history.erase()

    def _alert_after(self, event: Event | RuleEvent) -> Alert:
        if event.event == "end":
            start = self._alerts[event.id]
            return replace(start, track=event.track, duration_s=event.duration_s, cause=event.cause)
        return Alert(event.id, wall_s(), event.track, muted=self._muted() is not None)

    def _note(self, alert: Alert) -> None:
        self._alerts[alert.id] = alert
        self._history.put_alert(alert)

    def _follow_clock(self) -> None:
        if correction_s := self._clock.correction_s():
            self._history.shift_unsaved_minutes(correction_s)
            for alert in list(self._alerts.values()):
                self._note(replace(alert, start_s=alert.start_s + correction_s))
            self._history.save_alerts()

    def _save(self) -> None:
        if self._clock.is_settled:
            self._saved_at_s = time.monotonic()
            self._history.save()
            self._alerts = {key: alert for key, alert in self._alerts.items() if not alert.cause}
        else:
            self._history.save_alerts()

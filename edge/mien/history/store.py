"""A running device's history: the database, and what waits in memory to spare the card."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mien.common.clock import DAY_S, MINUTE_S
from mien.common.outage import Outage
from mien.history.database import DamagedError, Database, UnusableError
from mien.history.records import Activity, Alert, combined, in_steps

log = logging.getLogger(__name__)
# While the disk takes nothing, the oldest beyond these are dropped.
MAX_UNSAVED_MINUTES = 7 * DAY_S // MINUTE_S
MAX_UNSAVED_ALERTS = 1000


class History:
    """Written by the loop's thread, and read by any. It reads no clock.

    No fault of the disk is raised to the writer. It shows in `fault` until a save works.
    """

    def __init__(self, folder: Path, keep_days: int) -> None:
        self.keep_days = keep_days
        self._database = Database(folder)
        self._outage = Outage(f"history {self._database.path}")
        self._lock = threading.Lock()
        self._minutes: list[Activity] = []
        # The minute that is not over yet, added up by expression and cause.
        self._open_start_s = 0.0
        self._open_parts: dict[tuple[str | None, str | None], Activity] = {}
        self._alerts: dict[str, Alert] = {}
        if self._database.exists():
            self._write(lambda: self._database.begin_run(keep_days))

    @property
    def fault(self) -> str | None:
        return f"the history {self._outage.fault}" if self._outage.fault else None

    def activity(self, start_s: float, end_s: float, step_s: float = MINUTE_S) -> list[Activity]:
        """In steps that count from `start_s`. One in which mien did not watch is left out."""
        with self._lock:
            minutes = self._database.minutes(start_s, end_s)
            unsaved = self._minutes + self._open_minute()
        minutes += [minute for minute in unsaved if start_s <= minute.start_s < end_s]
        minutes.sort(key=lambda minute: minute.start_s)
        return list(in_steps(minutes, start_s, step_s))

    def alerts(self, start_s: float, end_s: float) -> list[Alert]:
        """Those that began in that time, oldest first."""
        with self._lock:
            by_id = {alert.id: alert for alert in self._database.alerts(start_s, end_s)}
            by_id |= self._alerts
        within = [alert for alert in by_id.values() if start_s <= alert.start_s < end_s]
        return sorted(within, key=lambda alert: alert.start_s)

    def add_moment(self, moment: Activity) -> None:
        start_s = moment.start_s // MINUTE_S * MINUTE_S
        key = moment.expression, moment.cause
        with self._lock:
            if start_s != self._open_start_s:
                self._close_minute()
                self._open_start_s = start_s
            earlier = self._open_parts.get(key)
            self._open_parts[key] = combined([earlier, moment], start_s) if earlier else moment

    def put_alert(self, alert: Alert) -> None:
        """It takes the place of any with its id."""
        with self._lock:
            self._alerts[alert.id] = alert
            if len(self._alerts) > MAX_UNSAVED_ALERTS:
                del self._alerts[next(iter(self._alerts))]

    def shift_unsaved_minutes(self, by_s: float) -> None:
        """For a clock that turns out to have been wrong."""
        whole_minutes_s = MINUTE_S * round(by_s / MINUTE_S)
        with self._lock:
            self._close_minute()
            self._minutes = [
                replace(minute, start_s=minute.start_s + whole_minutes_s)
                for minute in self._minutes
            ]

    def save(self) -> None:
        """All but the minute that is not over yet."""
        with self._lock:
            if self._save(self._minutes):
                self._minutes = []

    def save_alerts(self) -> None:
        """For a clock that cannot be trusted yet: the minutes wait."""
        with self._lock:
            self._save([])

    def save_everything(self) -> None:
        """At the end of a run, or for another process to read."""
        with self._lock:
            self._close_minute()
        self.save()

    def drop_old(self, now_s: float) -> None:
        with self._lock:
            # With nothing to drop, this works even on a full disk, and would pass for its recovery.
            if self._database.exists() and not self.fault:
                self._write(lambda: self._database.drop_old(now_s, self.keep_days))

    def erase(self) -> None:
        with self._lock:
            self._minutes = []
            self._open_parts = {}
            self._alerts = {}
            self._database.erase()
            self._outage.recovered("is erased")

    def _open_minute(self) -> list[Activity]:
        parts = self._open_parts.values()
        return [combined(parts, self._open_start_s)] if parts else []

    def _close_minute(self) -> None:
        self._minutes += self._open_minute()
        del self._minutes[:-MAX_UNSAVED_MINUTES]
        self._open_parts = {}

    def _save(self, minutes: list[Activity]) -> bool:
        alerts = list(self._alerts.values())
        if not (minutes or alerts or self._database.exists()):
            return True
        is_saved = self._write(lambda: self._database.save(minutes, alerts, self.keep_days))
        if is_saved:
            self._alerts = {}
        return is_saved

    def _write(self, write: Callable[[], None]) -> bool:
        try:
            self._write_past_damage(write)
        except UnusableError as error:
            self._outage.failed(f"cannot be written ({error.cause}); a restart may lose some")
            return False
        self._outage.recovered("can be written again")
        return True

    def _write_past_damage(self, write: Callable[[], None]) -> None:
        try:
            write()
        except DamagedError as error:
            aside = self._database.set_aside()
            log.warning("%s; it is kept as %s, and a new history begins", error, aside.name)
            write()

"""A running device's alerts, and the user's verdicts on them: "that was wrong", or "right"."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mien.analysis.anxiety.corrector import Correction, Corrector, Verdict
from mien.analysis.anxiety.stretch import Stretch
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.events import Event
from mien.common.clock import utc_now
from mien.common.errors import MienError
from mien.common.limits import MAX_MARKED_ALERTS
from mien.learning.correction_files import Mark, StoredAlert, StoredWindow
from mien.learning.kept_alerts import KeptAlerts
from mien.learning.origin import Origin

log = logging.getLogger(__name__)


class ListedMark(NamedTuple):
    """`time` and `reason` are the alert's, or None if its file is damaged.

    One that `is_carried_over` comes from other networks, and goes by the face's states alone.
    """

    alert_id: str
    verdict: Verdict
    time: str | None
    reason: str | None
    is_used: bool
    is_carried_over: bool = False


class _Marked(NamedTuple):
    listed: ListedMark
    correction: Correction | None


class _GrowingAlert(NamedTuple):
    time: str
    reason: str
    stretch: Stretch


class Corrections:
    """For the loop's thread, except that any may call `listed` and `markable`.

    An unmarked alert can be marked for `keep_days`, or with 0, until the run ends.
    """

    def __init__(self, state_folder: Path, pipeline: Pipeline, keep_days: int) -> None:
        self._judge = pipeline.judge
        self._origin = Origin.of(pipeline.bundle)
        self._feature_count = pipeline.bundle.features.projection.axes.shape[1]
        self._kept = KeptAlerts(state_folder, keep_days)
        self._growing: dict[str, _GrowingAlert] = {}
        self._marked: dict[str, _Marked] = {}
        self._listed: list[ListedMark] = []
        self._take_up(self._kept.ids)
        self._warn_of_misfits()

    @property
    def fault(self) -> str | None:
        return self._kept.fault

    def listed(self) -> list[ListedMark]:
        """The newest alert first."""
        return self._listed

    def markable(self) -> set[str]:
        return set(self._kept.ids)

    def keep(self, events: Sequence[Event]) -> None:
        """An alert is kept from its start, so that it can be marked even after a crash."""
        for event in events:
            if event.event == "start" and (stretch := self._judge.stretch_of(event.id)):
                self._growing[event.id] = _GrowingAlert(utc_now(), event.reason, stretch)
                self._keep_as_it_stands(event.id)
        self.keep_up()

    def keep_up(self) -> None:
        """Call it at each turn. A dismissed alert's stretch is whole only some seconds later."""
        for alert_id in list(self._growing):
            if self._judge.stretch_of(alert_id) is None:
                self._keep_as_it_stands(alert_id)
                del self._growing[alert_id]

    def mark(self, alert_id: str, verdict: Verdict) -> list[Event]:
        """It is learnt at once. An open alert that is wrong ends, and that end is returned."""
        if alert_id not in self._kept.ids:
            raise MienError(
                f"{verdict}: no alert with that id is kept; take a recent one from `mien history`"
            )
        if alert_id not in self._marked and len(self._marked) >= MAX_MARKED_ALERTS:
            raise MienError(f"{verdict}: {MAX_MARKED_ALERTS} alerts are marked; undo one first")
        self._keep_as_it_stands(alert_id)
        if self._correction_of(self._kept.read(alert_id), verdict) is None:
            raise MienError(f"{verdict}: other face models saw that alert; mark a newer one")
        self._set_mark(alert_id, verdict)
        return self._judge.dismiss(alert_id) if verdict == "wrong" else []

    def undo(self, alert_id: str) -> None:
        if alert_id not in self._marked:
            raise MienError("undo: no alert with that id is marked; `mien history` shows which are")
        self._set_mark(alert_id, "unmarked")

    def drop_old(self) -> None:
        self._kept.drop_old()

    def erase(self) -> None:
        self._kept.erase()
        self._growing = {}
        self._take_up(list(self._marked))

    def _keep_as_it_stands(self, alert_id: str) -> None:
        if alert_id not in self._growing:
            return
        time, reason, stretch = self._growing[alert_id]
        windows = [StoredWindow.of(window) for window in stretch.windows]
        alert = StoredAlert(time=time, reason=reason, origin=self._origin, windows=windows)
        self._kept.put(alert_id, alert)
        if alert_id in self._marked:
            self._take_up([alert_id])

    def _set_mark(self, alert_id: str, mark: Mark) -> None:
        try:
            self._kept.set_mark(alert_id, mark)
        except OSError as error:
            raise MienError(
                f"the verdict cannot be saved ({error.strerror}); mend the disk, and try again"
            ) from error
        self._take_up([alert_id])

    def _take_up(self, alert_ids: Sequence[str]) -> None:
        """Bring the judge and the list up to date with these alerts' marks."""
        for alert_id in alert_ids:
            mark = self._kept.mark_of(alert_id)
            if mark == "unmarked":
                self._marked.pop(alert_id, None)
            else:
                self._marked[alert_id] = self._read_marked(alert_id, mark)
        marked = self._marked.values()
        used = [correction for _, correction in marked if correction]
        self._judge.corrector = Corrector(used) if used else None
        rows = (listed for listed, _ in marked)
        self._listed = sorted(rows, key=lambda row: row.time or "", reverse=True)

    def _read_marked(self, alert_id: str, verdict: Verdict) -> _Marked:
        try:
            alert = self._kept.read(alert_id)
        except MienError as error:
            log.warning("%s; it is left out", error)
            return _Marked(ListedMark(alert_id, verdict, None, None, is_used=False), None)
        correction = self._correction_of(alert, verdict)
        listed = ListedMark(
            alert_id,
            verdict,
            alert.time,
            alert.reason,
            is_used=correction is not None,
            is_carried_over=correction is not None and not correction.has_features,
        )
        return _Marked(listed, correction)

    def _correction_of(self, alert: StoredAlert, verdict: Verdict) -> Correction | None:
        if alert.origin.states != self._origin.states:
            return None
        windows = [window.raised() for window in alert.windows]
        are_own = alert.origin.features == self._origin.features
        are_whole = all(len(window.features) == self._feature_count for window in windows)
        return Correction(verdict, windows, has_features=are_own and are_whole)

    def _warn_of_misfits(self) -> None:
        if count := sum(row.is_carried_over for row in self._listed):
            log.warning(
                "%d of the marked alerts come from other networks, and go by the states alone",
                count,
            )
        if count := sum(not row.is_used for row in self._listed):
            log.warning("%d of the marked alerts do not fit; they are kept, but not used", count)

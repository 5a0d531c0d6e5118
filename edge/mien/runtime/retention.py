"""Dropping what is past keeping, also from a history that nothing adds to any more."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

from mien.common.clock import DAY_S, clock_synced, wall_s
from mien.common.control import DeviceStatus
from mien.common.errors import MienError
from mien.history.database import Database
from mien.learning.correction_files import CorrectionFolder
from mien.mqtt.outbox import Outboxes
from mien.runtime.sink import Sink
from mien.runtime.state_dir import is_in_use, locked
from mien.runtime.stored import Stored

log = logging.getLogger(__name__)
DROP_EVERY_S = 3600.0
# A clock that is ahead would drop too much. One that is not set this long after boot never will be.
CLOCK_IS_SET_WITHIN_S = 1200.0


class Retention(Sink):
    """`left_behind` lists the state folders of cameras that this process does not run."""

    def __init__(self, stored: Stored, left_behind: Callable[[], list[Path]]) -> None:
        self._stored = stored
        self._left_behind = left_behind
        self._dropped_at_s = -math.inf

    def on_status(self, status: DeviceStatus) -> None:
        uptime_s = time.monotonic()
        if uptime_s - self._dropped_at_s < DROP_EVERY_S:
            return
        if uptime_s >= CLOCK_IS_SET_WITHIN_S or clock_synced():
            self._dropped_at_s = uptime_s
            self._drop_own()
            for folder in self._left_behind():
                _try_dropping(_drop_if_unused, folder)

    def _drop_own(self) -> None:
        self._stored.corrections.drop_old()
        if self._stored.history:
            self._stored.history.drop_old(wall_s())
        else:
            _try_dropping(_drop_rows, self._stored.folder)


def _try_dropping(drop: Callable[[Path], None], folder: Path) -> None:
    try:
        drop(folder)
    except (MienError, OSError) as error:
        log.warning("%s; its old days stay until `mien history --erase` removes them", error)


def _drop_rows(folder: Path) -> None:
    database = Database(folder)
    if keep_days := database.keep_days():
        database.drop_old(wall_s(), keep_days)


def _drop_if_unused(folder: Path) -> None:
    """By the `keep_days` with which that camera last ran."""
    database = Database(folder)
    if not database.exists() or is_in_use(folder):
        return
    if keep_days := database.keep_days():
        database.drop_old(wall_s(), keep_days)
        _drop_unmarked_alerts(folder, wall_s() - keep_days * DAY_S)
    if database.first_time_s(0) is None:
        _drop_the_rest(folder)


def _drop_unmarked_alerts(folder: Path, keep_from_s: float) -> None:
    alerts = CorrectionFolder(folder)
    for file in alerts.files():
        if file.mark == "unmarked" and alerts.written_at_s(file) < keep_from_s:
            alerts.delete(file)


def _drop_the_rest(folder: Path) -> None:
    """Marks, controls and undelivered events stay, in case the camera comes back."""
    with locked(folder):
        for for_broker in (True, False):
            Outboxes.of(folder, for_broker=for_broker).alerts.forget_recent()
        Database(folder).erase()

"""The share of today's presence in which everybody was judged."""

import logging
from datetime import tzinfo

from mien.common.clock import DAY_S, local_now, midnight_s, wall_s
from mien.common.control import DeviceStatus
from mien.common.errors import MienError
from mien.history.records import Activity, combined
from mien.history.store import History
from mien.runtime.moments import MomentSink

log = logging.getLogger(__name__)


class Today(MomentSink):
    """With no history, it begins anew with each run. List it before the history's sink."""

    def __init__(self, history: History | None, timezone: tzinfo | None) -> None:
        super().__init__()
        self._history = history
        self._timezone = timezone
        self._so_far = Activity(start_s=0.0)

    def judged_share(self) -> float | None:
        """None until somebody has been present. Any thread may ask."""
        return self._so_far.judged_share

    def on_status(self, status: DeviceStatus) -> None:
        start_s = midnight_s(local_now(self._timezone), self._timezone)
        if start_s != self._so_far.start_s:
            self._so_far = combined(self._recall(start_s), start_s)
        if moment := self._moment(status):
            self._so_far = combined([self._so_far, moment], start_s)

    def on_erase(self) -> None:
        super().on_erase()
        self._so_far = Activity(self._so_far.start_s)

    def _recall(self, start_s: float) -> list[Activity]:
        if self._history is None:
            return []
        try:
            return self._history.activity(start_s, wall_s(), step_s=DAY_S)
        except MienError as error:
            log.warning("%s; today's share of judged presence begins anew", error)
            return []

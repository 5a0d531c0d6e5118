"""The sinks that say in the log why a lack of alerts may not mean calm."""

import logging
from collections import Counter

from mien.analysis.records.results import Result
from mien.analysis.room import Doubt, doubt_about
from mien.capture.frame import Frame
from mien.common.control import DeviceStatus
from mien.common.outage import ThrottledLog
from mien.runtime.sink import Sink

log = logging.getLogger(__name__)


class CrowdWarning(Sink):
    """Names the remedy, since the topics say only that the status is unknown."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._log = ThrottledLog()

    def on_status(self, status: DeviceStatus) -> None:
        if status.blind_spot == "crowded":
            self._log.warn(
                f"{self._device}: somebody in view is not watched; raise analysis.max_faces"
            )


class UnjudgedFileWarning(Sink):
    """A file whose faces could seldom be judged would end just as a calm one does."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._has_frames = False
        self._judged_faces = 0
        self._doubts: Counter[Doubt] = Counter()

    def on_frame(self, frame: Frame, result: Result) -> None:
        self._has_frames = True
        doubts = [doubt_about(face) for face in result.people]
        self._judged_faces += doubts.count(None)
        self._doubts.update(filter(None, doubts))

    def on_status(self, status: DeviceStatus) -> None:
        if status.is_last and (fault := self._fault()):
            log.warning("%s: %s, so a lack of alerts does not mean calm", self._source, fault)

    def _fault(self) -> str | None:
        unjudged_faces = self._doubts.total()
        if not self._has_frames or self._judged_faces > unjudged_faces:
            return None
        if not unjudged_faces:
            return "nobody was seen"
        ((cause, _),) = self._doubts.most_common(1)
        share = self._judged_faces / (self._judged_faces + unjudged_faces)
        return f"its faces were judged for {share:.0%} of their time ({cause})"

"""What the live page shows: the newest frame, and the scores and alerts of the last minutes.

The loop only leaves references here. The work of encoding a picture is done when a page asks.
"""

import base64
import secrets
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

import cv2

from mien.analysis.anxiety.policy import CLEAR_LEVEL, RAISE_LEVELS
from mien.analysis.judging import CAMERA_LOST_S
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.events import Cause, Event
from mien.analysis.records.result_json import Status
from mien.analysis.records.results import Face, Merger, Result
from mien.analysis.records.rule_events import RuleEvent
from mien.analysis.room import worst_status
from mien.capture.frame import Frame
from mien.common.arrays import Floats, Pixels
from mien.common.clock import wall_s
from mien.common.commands import Command
from mien.common.control import DeviceStatus
from mien.common.errors import MienError
from mien.web.audience import Audience
from mien.web.hints import hints

TIMELINE_S = 300.0
# A little under a tick, so that no frame is lost to jitter when there are only four a second.
SAMPLE_EVERY_S = 0.2
KEPT_ENDED_ALERTS = 20
KEPT_MERGERS = 64
# A lesson is made of this many readings at most, none older than this.
LESSON_READINGS = 4
LESSON_S = 1.5
PICTURE_PX = 640
JPEG_QUALITY = 70

Overview = Literal[Status, "nobody", "paused", "no_camera"]


class _Shown(NamedTuple):
    at_s: float
    pixels: Pixels
    result: Result


class _Moment(NamedTuple):
    """Everybody in view, by track. The score is None for one of whom mien cannot tell."""

    at_s: float
    scores: dict[int, float | None]


class _Features(NamedTuple):
    at_s: float
    by_track: dict[int, Floats]


@dataclass
class _Alert:
    """`time_s` is when it began by the wall clock."""

    id: str
    track: int
    score: float
    reason: str
    signs: dict[str, float]
    muted: bool
    time_s: float
    start_s: float
    end_s: float | None = None
    duration_s: float | None = None
    cause: Cause | None = None

    def end(self, event: Event, now_s: float) -> None:
        """An alert whose face was lost ends where that was last judged, which is before now."""
        self.duration_s = event.duration_s or 0.0
        self.end_s = min(self.start_s + self.duration_s, now_s)
        self.cause = event.cause
        self.score = event.score


class LiveState:
    """A sink of the loop, read on the server's threads. Its times are seconds since it was made."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.audience = Audience()
        self._pipeline = pipeline
        self._run_id = secrets.token_hex(4)  # the page drops all that it holds of another run
        self._made_at_s = time.monotonic()

        self._lock = threading.Lock()
        self._status = DeviceStatus("no_camera")
        self._shown: _Shown | None = None
        self._timeline: deque[_Moment] = deque(maxlen=round(TIMELINE_S / SAMPLE_EVERY_S))
        self._features: deque[_Features] = deque(maxlen=LESSON_READINGS)
        self._alerts: dict[str, _Alert] = {}
        self._mergers: deque[Merger] = deque(maxlen=KEPT_MERGERS)
        self._history_version = 0

    # What the loop calls.

    def wants_every_frame(self) -> bool:
        return self.audience.is_watching()

    def disk_fault(self) -> None:
        """It keeps nothing on the disk."""

    def on_frame(self, frame: Frame, result: Result) -> None:
        now_s = self._now_s()
        readings = self._pipeline.readings
        with self._lock:
            self._shown = _Shown(now_s, frame.pixels_bgr, result)
            for merger in result.merged:
                self._note_merger(merger)
            if _is_sample_due(self._timeline, now_s):
                scores = {face.track: _score(face) for face in result.people}
                self._timeline.append(_Moment(now_s, scores))
            if readings and _is_sample_due(self._features, now_s):
                features = {track: reading.features for track, reading in readings.items()}
                self._features.append(_Features(now_s, features))

    def on_events(self, events: Sequence[Event]) -> None:
        with self._lock:
            for event in events:
                self._note_event(event)
            self._history_version += 1

    def on_rule_events(self, events: Sequence[RuleEvent]) -> None:
        self._history_version += 1

    def on_erase(self) -> None:
        with self._lock:
            self._timeline.clear()
            self._features.clear()
            self._alerts.clear()
            self._run_id = secrets.token_hex(4)

    def on_command(self, command: Command) -> None:
        """After these, no earlier track comes back, so the page must not wait for one."""
        if command.name in ("recalibrate", "pause"):
            self._run_id = secrets.token_hex(4)

    def on_status(self, status: DeviceStatus) -> None:
        with self._lock:
            self._status = status
            if status.mode != "running":
                self._shown = None
                self._features.clear()

    # What the page's requests call.

    def recent_features(self, track: int) -> list[Floats]:
        oldest_s = self._now_s() - LESSON_S
        with self._lock:
            recent = [sample.by_track for sample in self._features if sample.at_s >= oldest_s]
        found = [by_track[track] for by_track in recent if track in by_track]
        if not found:
            raise MienError(f"Face {track} cannot be read just now.")
        return found

    def overview(self) -> Overview:
        with self._lock:
            return self._overview()

    def snapshot(self, since_s: float, *, with_picture: bool = True) -> dict[str, Any]:
        """The page's JSON. Its timeline holds only what came after `since_s`."""
        with self._lock:
            status = self._status
            shown = self._still_shown()
            snapshot: dict[str, object] = {
                "run": self._run_id,
                "now_s": self._now_s(),
                "status": self._overview(),
                "timeline": [moment for moment in self._timeline if moment.at_s > since_s],
                "alerts": [asdict(alert) for alert in self._alerts.values()],
                "merged": list(self._mergers),
                "history_version": self._history_version,
            }
        return snapshot | {
            "camera_fault": status.camera_fault,
            "disk_fault": status.disk_fault,
            "controls": asdict(status.controls),
            "levels": {"raise": RAISE_LEVELS[status.controls.sensitivity], "clear": CLEAR_LEVEL},
            "picture": _jpeg_url(shown.pixels) if shown and with_picture else None,
            "result": shown.result.measured() if shown else None,
            "hints": hints(shown.pixels, shown.result, status.blind_spot) if shown else [],
        }

    def _still_shown(self) -> _Shown | None:
        """If the loop stands still, its last frame must not pass for the present."""
        if self._shown and self._now_s() - self._shown.at_s < CAMERA_LOST_S:
            return self._shown
        return None

    def _overview(self) -> Overview:
        if self._status.mode == "paused":
            return "paused"
        shown = self._still_shown()
        if shown is None:
            return "no_camera"
        if any(alert.cause is None for alert in self._alerts.values()):
            return "alert"
        return worst_status(shown.result.people, self._status.blind_spot) or "nobody"

    def _now_s(self) -> float:
        return round(time.monotonic() - self._made_at_s, 3)

    def _note_merger(self, merger: Merger) -> None:
        newcomer, known = merger
        self._mergers.append(merger)
        for alert in self._alerts.values():
            if alert.track == newcomer:
                alert.track = known

    def _note_event(self, event: Event) -> None:
        if event.event == "start":
            self._alerts[event.id] = _Alert(
                event.id,
                event.track,
                event.score,
                event.reason,
                signs=event.signs,
                muted=self._status.controls.muted is not None,
                time_s=wall_s(),
                start_s=self._now_s(),
            )
        elif event.id in self._alerts:
            self._alerts[event.id].end(event, self._now_s())
        ended_ids = [alert_id for alert_id, alert in self._alerts.items() if alert.cause]
        for alert_id in ended_ids[:-KEPT_ENDED_ALERTS]:
            del self._alerts[alert_id]


def _is_sample_due(samples: Sequence[_Moment] | Sequence[_Features], now_s: float) -> bool:
    return not samples or now_s - samples[-1].at_s >= SAMPLE_EVERY_S


def _score(face: Face) -> float | None:
    if face.anxiety is None or face.anxiety.score is None:
        return None
    return round(face.anxiety.score, 3)


def _jpeg_url(pixels: Pixels) -> str:
    scale = min(1.0, PICTURE_PX / max(pixels.shape))
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"

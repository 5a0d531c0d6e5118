"""What the loop leaves out for the page. It only keeps references; a request does the work."""

import base64
import math
import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import cv2

from mien.analysis.anxiety.policy import Event
from mien.analysis.pipeline import Reading
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.results import Result
from mien.common.arrays import Floats, Pixels
from mien.common.errors import MienError
from mien.mqtt.payloads import Mode
from mien.web.hints import hints

TIMELINE_S = 300.0
KEPT_EVENTS = 40
LESSON_FACES, LESSON_S = 4, 1.5
PICTURE_PX, JPEG_QUALITY = 640, 70
WATCHED_FOR_S = 3.0


class _Moment(NamedTuple):
    at_s: float
    scores: dict[int, float]


def _jpeg_url(pixels: Pixels) -> str:
    scale = min(1.0, PICTURE_PX / max(pixels.shape))
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


class Board:
    """Written on the loop's thread and read on the server's, through single assignments and copies.

    Its times are seconds since it was made.
    """

    def __init__(self) -> None:
        self._made_at_s, self._asked_at_s = time.monotonic(), -math.inf
        self._condition: tuple[Mode, str | None] = "no_camera", None
        self._newest: tuple[Pixels, Result] | None = None
        self._timeline: deque[_Moment] = deque(maxlen=round(TIMELINE_S / GRID_S))
        self._events: deque[tuple[float, Event]] = deque(maxlen=KEPT_EVENTS)
        self._readings: deque[tuple[float, dict[int, Reading]]] = deque(maxlen=LESSON_FACES)

    def _now_s(self) -> float:
        return round(time.monotonic() - self._made_at_s, 3)

    def is_watched(self) -> bool:
        return self._now_s() - self._asked_at_s < WATCHED_FOR_S

    def show(self, pixels: Pixels, result: Result, readings: dict[int, Reading]) -> None:
        self._newest, now_s = (pixels, result), self._now_s()
        if not self._timeline or now_s - self._timeline[-1].at_s >= GRID_S:
            scores = {face.track: face.anxiety and face.anxiety.score for face in result.faces}
            known = {track: round(s, 3) for track, s in scores.items() if isinstance(s, float)}
            self._timeline.append(_Moment(now_s, known))
        if readings and (not self._readings or now_s - self._readings[-1][0] >= GRID_S):
            self._readings.append((now_s, readings))

    def record(self, events: Sequence[Event]) -> None:
        self._events.extend([(self._now_s(), event) for event in events])

    def note(self, mode: Mode, camera_fault: str | None) -> None:
        self._condition = mode, camera_fault
        if mode != "running":
            self._newest = None
            self._readings.clear()

    def recent_features(self, track: int) -> list[Floats]:
        recent = [read for at_s, read in self._readings.copy() if self._now_s() - at_s <= LESSON_S]
        if not (found := [read[track].features for read in recent if track in read]):
            raise MienError("That face cannot be read just now.")
        return found

    def _alerts(self) -> list[dict[str, object]]:
        alerts: dict[str, dict[str, object]] = {}
        for at_s, event in self._events.copy():
            known = alerts.setdefault(event.id, {"start_s": at_s - (event.duration_s or 0)})
            known |= {"track": event.track, "reason": event.reason, "cause": event.cause}
            known["end_s"] = at_s if event.cause else None
        return [*alerts.values()]

    def look(self, since_s: float) -> dict[str, object]:
        """The timeline holds only what came after `since_s`."""
        (mode, camera_fault), newest = self._condition, self._newest
        self._asked_at_s = now_s = self._now_s()
        return {
            "now_s": now_s,
            "mode": mode,
            "camera_fault": camera_fault,
            "picture": newest and _jpeg_url(newest[0]),
            "result": newest and newest[1].measured(),
            "hints": hints(*newest) if newest else [],
            "timeline": [moment for moment in self._timeline.copy() if moment.at_s > since_s],
            "alerts": self._alerts(),
        }

"""Frames in, results and events out. It reads no clock, and does no I/O once it is made."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.anxiety.monitor import Monitor
from mien.analysis.anxiety.policy import Cause, Event
from mien.analysis.bundle import Bundle, read_bundle
from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.examples import Examples
from mien.analysis.expression.reader import ExpressionReader
from mien.analysis.face.align import whole_crop
from mien.analysis.face.observer import Observer, Sighting
from mien.analysis.face.track import Tracker
from mien.analysis.records.observation import STATE_NAMES, Observation
from mien.analysis.records.results import Anxiety, Expression, Face, Result
from mien.analysis.settings import Analysis
from mien.common.arrays import Floats, Pixels
from mien.common.errors import MienError

log = logging.getLogger(__name__)
CAMERA_LOST_S = 5.0
_TO_BGR = {(): cv2.COLOR_GRAY2BGR, (1,): cv2.COLOR_GRAY2BGR, (4,): cv2.COLOR_BGRA2BGR}


class Reading(NamedTuple):
    """What a face's result was made from. It has an `observation` where anxiety was judged."""

    crop: Pixels
    features: Floats
    observation: Observation | None = None


@dataclass(eq=False)
class _Person:
    reader: ExpressionReader
    monitor: Monitor | None
    expression: Expression | None = None


class Pipeline:
    """The analysis of one camera or recording, on one thread. Times are seconds and only rise.

    `readings` has those of the last frame, by track. A `resting` sample is the baseline of every
    track until `close`.
    """

    def __init__(
        self, bundle: Bundle | str | Path | None = None, analysis: Analysis | None = None
    ) -> None:
        self.bundle = bundle if isinstance(bundle, Bundle) else read_bundle(bundle)
        if not self.bundle.cascade:
            log.warning("this bundle has no cascade: it reads expression, and raises no alerts")
        self._analysis = analysis = analysis or Analysis()
        tracker = Tracker(analysis.max_faces, analysis.min_face_px, analysis.ignore)
        self._observer = Observer(tracker, self.bundle.features.crop_format)
        self._features = self.bundle.features.start()
        self.examples: Examples | None = None
        self.resting: Floats | None = None
        self.readings: dict[int, Reading] = {}
        self._people: dict[int, _Person] = {}
        self._in_view: set[int] = set()
        self._frame_t = self._now_s = -math.inf

    def step(
        self, frame: Pixels, t: float, thorough: bool = False, sparing: bool = False
    ) -> Result:
        """Analyse one uint8 frame, in BGR, BGRA or grey, captured at `t`.

        `thorough` also finds small faces in a large picture. It is for photos: too slow for video.
        `sparing` reads expression only in the frames that alerts `need`.
        """
        frame, t = _as_bgr(frame), float(t)
        if not (math.isfinite(t) and t > self._frame_t):
            raise MienError(f"t: want a time after the last frame's {self._frame_t}, got {t}")
        # After such a gap, the face in the same place may be somebody else's.
        events, faces = self.tick(t), []
        self._frame_t, self.readings = t, {}
        for seen in self._observer.step(frame, t, thorough):
            face, happened = self._read_face(seen, t, sparing)
            faces.append(face)
            events += happened
        self._in_view = {face.track for face in faces}
        for track in self._people.keys() - self._observer.remembered:
            if monitor := self._people.pop(track).monitor:
                events += monitor.end("left", t)
        faces.sort(key=lambda face: -face.box[2] * face.box[3])
        return Result(t, (frame.shape[1], frame.shape[0]), tuple(faces), tuple(events))

    def needs(self, t: float) -> bool:
        """Whether alerts depend on a frame at `t`. Four a second do; the rest can be left out."""
        return self._observer.is_tick(t)

    def tick(self, t: float) -> list[Event]:
        """Let time pass with no frame, so that a dead camera ends its alerts."""
        self._now_s = max(self._now_s, t)
        if t - self._frame_t >= CAMERA_LOST_S:
            self._observer.forget()
            return self._end_all("camera_lost")
        monitors = self._monitors().items()
        return [e for track, monitor in monitors for e in monitor.expire(t, track in self._in_view)]

    def close(self, cause: Cause = "stopped") -> list[Event]:
        """End every open alert. The next `step` begins a new recording, with any `t`."""
        events = self._end_all(cause)
        self._observer.reset()
        self.resting, self.readings = None, {}
        self._frame_t = self._now_s = -math.inf
        return events

    def read_crop(self, picture: Pixels) -> Result:
        """The expression of a picture that is one face crop. A blank one has no face."""
        height_px, width_px, _ = (picture := _as_bgr(picture)).shape
        crop = whole_crop(picture, self.bundle.features.crop_format)
        self.readings = {}
        if crop.min() == crop.max():
            return Result(0.0, (width_px, height_px), ())
        self.readings[1] = Reading(crop, features := self._features(crop))
        logits, examples = self.bundle.classifier.logits(features), self.examples
        expression = self._expression(
            examples.scores(logits, features) if examples else softmax(logits)
        )
        return Result(
            0.0, (width_px, height_px), (Face(1, (0, 0, width_px, height_px), expression),)
        )

    def _expression(self, scores: Floats) -> Expression:
        return Expression(dict(zip(self.bundle.classifier.labels, scores.tolist(), strict=True)))

    def _monitors(self) -> dict[int, Monitor]:
        return {track: person.monitor for track, person in self._people.items() if person.monitor}

    def _person(self, track: int) -> _Person:
        if track not in self._people:
            cascade, sensitivity = self.bundle.cascade, self._analysis.sensitivity
            monitor = Monitor(cascade, track, sensitivity, self.resting) if cascade else None
            self._people[track] = _Person(
                ExpressionReader(self.bundle.classifier, self.bundle.camera), monitor
            )
        return self._people[track]

    def _read_face(self, seen: Sighting, t: float, sparing: bool) -> tuple[Face, list[Event]]:
        box, head, events = seen.face.box, seen.face.head, []
        if seen.states is None:
            unknown = Anxiety("unknown", code=seen.face.unreadable)
            return Face(seen.track, box, head=head, anxiety=unknown, gesture=seen.gesture), []
        person = self._person(seen.track)
        if not sparing or seen.steady_head is not None or person.expression is None:
            features = self._features(seen.face.crop)
            scores = person.reader.scores(features, seen.states, t, self.examples)
            person.expression = self._expression(scores)
            observation = None
            if person.monitor and seen.steady_head is not None:
                observation = Observation(
                    seen.states,
                    seen.steady_head,
                    features,
                    seen.gesture,
                    person.reader.ease(scores),
                )
                events = person.monitor.observe(observation, t)
            self.readings[seen.track] = Reading(seen.face.crop, features, observation)
        anxiety = None
        if person.monitor:
            anxiety = person.monitor.anxiety if seen.settled else Anxiety("calibrating")
        states = dict(zip(STATE_NAMES, seen.states.tolist(), strict=True))
        return Face(seen.track, box, person.expression, head, states, anxiety, seen.gesture), events

    def _end_all(self, cause: Cause) -> list[Event]:
        monitors, self._people = self._monitors().values(), {}
        return [event for monitor in monitors for event in monitor.end(cause, self._now_s)]


def _as_bgr(frame: Pixels) -> Pixels:
    if not isinstance(frame, np.ndarray):
        raise MienError(f"frame: want a NumPy array, got {type(frame).__name__}")
    channels = frame.shape[2:]
    if (
        frame.dtype != np.uint8
        or frame.ndim < 2
        or not frame.size
        or channels not in {*_TO_BGR, (3,)}
    ):
        raise MienError(
            f"frame: want uint8 (height, width[, 1, 3 or 4]), got {frame.dtype} {frame.shape}"
        )
    bgr = frame if channels == (3,) else cv2.cvtColor(frame, _TO_BGR[channels])
    return np.ascontiguousarray(bgr, dtype=np.uint8)

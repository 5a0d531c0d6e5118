"""What mien says about a frame, and its JSON form."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mien.analysis.records.detail import EyeDetail, FaceDetail
from mien.analysis.records.events import Event
from mien.analysis.records.head import Box, Head
from mien.analysis.records.observation import Gesture
from mien.analysis.records.quality import PORTRAIT, Quality
from mien.analysis.records.result_json import (
    SCHEMA,
    AnxietyJson,
    Code,
    ExpressionJson,
    FaceJson,
    GazeJson,
    GestureJson,
    LengthsJson,
    Measured,
    QualityJson,
    Status,
)


@dataclass(frozen=True)
class Expression:
    scores: dict[str, float]

    @property
    def label(self) -> str:
        return _top_label(self.scores)

    def as_dict(self) -> ExpressionJson:
        scores = {name: round(score, 4) for name, score in self.scores.items()}
        # The top score takes the rounding, so that they still sum to 1.
        label = self.label
        scores[label] = round(scores[label] + 1 - sum(scores.values()), 4)
        return {"label": _top_label(scores), "scores": scores}


@dataclass(frozen=True)
class Anxiety:
    """`personal` is how far the score rests on the person's own baseline, from 0 to 1."""

    status: Status
    score: float | None = None
    code: Code | None = None
    reason: str | None = None
    personal: float | None = None

    def as_dict(self) -> AnxietyJson:
        return {
            "status": self.status,
            "score": _rounded(self.score, 3),
            "personal": _rounded(self.personal, 2),
            "code": self.code,
            "reason": self.reason,
        }


@dataclass(frozen=True)
class Face:
    """What was not measured is None, and so is each of the `states` that is hidden.

    Only a `detailed` pipeline gives the `detail`.
    """

    track: int
    box: Box
    expression: Expression | None = None
    head: Head | None = None
    states: dict[str, float | None] | None = None
    anxiety: Anxiety | None = None
    gesture: Gesture | None = None
    quality: Quality | None = None
    detail: FaceDetail | None = field(default=None, compare=False, repr=False)

    @property
    def is_person(self) -> bool:
        return self.anxiety is None or self.anxiety.code != PORTRAIT

    def as_dict(self) -> FaceJson:
        face: FaceJson = {
            "track": self.track,
            "box": list(self.box),
            "expression": self.expression.as_dict() if self.expression else None,
            "head": _head_dict(self.head) if self.head else None,
            "states": _states_dict(self.states) if self.states else None,
            "gesture": _gesture_dict(self.gesture) if self.gesture else None,
            "quality": _quality_dict(self.quality) if self.quality else None,
            "anxiety": self.anxiety.as_dict() if self.anxiety else None,
        }
        if self.detail:
            face["gaze"] = _gaze_dict(self.detail.eyes) if self.detail.eyes else None
            face["lengths"] = _lengths_dict(self.detail)
        return face


class Merger(NamedTuple):
    """A `newcomer`'s track has turned out to show somebody `known`, whose track goes on."""

    newcomer: int
    known: int


@dataclass(frozen=True)
class Result:
    """`size` is (width, height); `faces` come largest first.

    The `events` happened on this frame, and so did what is `merged`. The `settled` tracks are not
    in doubt, and have shown life.
    """

    t: float
    size: tuple[int, int]
    faces: tuple[Face, ...]
    events: tuple[Event, ...] = ()
    merged: tuple[Merger, ...] = ()
    settled: frozenset[int] = frozenset()

    @property
    def people(self) -> list[Face]:
        """The faces that are no portraits, largest first."""
        return [face for face in self.faces if face.is_person]

    def measured(self) -> Measured:
        faces = [face.as_dict() for face in self.faces]
        return {"t": round(self.t, 3), "size": list(self.size), "faces": faces}

    def as_dict(self, **origin: object) -> dict[str, object]:
        """A line of `mien analyze` or a `state` payload, with `origin`'s keys saying whence."""
        return {"schema": SCHEMA, **origin, **self.measured()}


def _top_label(scores: dict[str, float]) -> str:
    return max(scores, key=scores.__getitem__)


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def _head_dict(head: Head) -> dict[str, float]:
    return {name: round(value, 3) for name, value in head._asdict().items()}


def _states_dict(states: dict[str, float | None]) -> dict[str, float | None]:
    return {name: _rounded(value, 3) for name, value in states.items()}


def _gesture_dict(gesture: Gesture) -> GestureJson:
    return {"hand_at_face": gesture.hand_at_face, "restless": _rounded(gesture.restless, 2)}


def _gaze_dict(eyes: EyeDetail) -> GazeJson:
    return {"yaw": round(eyes.gaze_yaw_deg, 1), "pitch": round(eyes.gaze_pitch_deg, 1)}


def _lengths_dict(detail: FaceDetail) -> LengthsJson:
    eyes, lips = detail.eyes, detail.lips
    return {
        "eye_opening_mm": round(eyes.opening_mm, 2) if eyes else None,
        "lip_gap_mm": round(lips.gap_mm, 2) if lips else None,
        "lip_thickness_mm": round(lips.thickness_mm, 2) if lips else None,
        "lip_width_mm": round(lips.width_mm, 2) if lips else None,
        "lip_red_mm": _rounded(lips.red_mm, 2) if lips else None,
    }


def _quality_dict(quality: Quality) -> QualityJson:
    return {
        "eyes_hidden": quality.eyes_hidden,
        "mouth_hidden": quality.mouth_hidden,
        "brightness": round(quality.brightness, 1),
        "blur_mm": round(quality.blur_mm, 1),
        "noise_share": round(quality.noise_share, 2),
    }

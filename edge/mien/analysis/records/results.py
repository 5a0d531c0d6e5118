"""What mien says about a frame, and its JSON form."""

from dataclasses import dataclass

from mien.analysis.records.events import Event
from mien.analysis.records.head import Box, Head
from mien.analysis.records.observation import Gesture, Unreadable
from mien.analysis.records.result_json import (
    SCHEMA,
    AnxietyJson,
    ExpressionJson,
    FaceJson,
    GestureJson,
    Measured,
    Status,
)


def _rounded(values: dict[str, float] | None, digits: int) -> dict[str, float] | None:
    return None if values is None else {name: round(v, digits) for name, v in values.items()}


def _gesture_dict(gesture: Gesture) -> GestureJson:
    restless = None if gesture.restless is None else round(gesture.restless, 2)
    return {"hand_at_face": gesture.hand_at_face, "restless": restless}


@dataclass(frozen=True)
class Expression:
    scores: dict[str, float]

    @property
    def label(self) -> str:
        return max(self.scores, key=self.scores.__getitem__)

    def as_dict(self) -> ExpressionJson:
        scores = {name: round(score, 4) for name, score in self.scores.items()}
        # The top score takes the rounding, so that they still sum to 1.
        scores[self.label] = round(scores[self.label] + 1 - sum(scores.values()), 4)
        return {"label": max(scores, key=scores.__getitem__), "scores": scores}


@dataclass(frozen=True)
class Anxiety:
    status: Status
    score: float | None = None
    code: Unreadable | None = None
    reason: str | None = None

    def as_dict(self) -> AnxietyJson:
        score = None if self.score is None else round(self.score, 3)
        return {"status": self.status, "score": score, "code": self.code, "reason": self.reason}


@dataclass(frozen=True)
class Face:
    """What was not measured is None."""

    track: int
    box: Box
    expression: Expression | None = None
    head: Head | None = None
    states: dict[str, float] | None = None
    anxiety: Anxiety | None = None
    gesture: Gesture | None = None

    @property
    def is_person(self) -> bool:
        return not (self.anxiety and self.anxiety.code == "still_image")

    def as_dict(self) -> FaceJson:
        return {
            "track": self.track,
            "box": list(self.box),
            "expression": self.expression.as_dict() if self.expression else None,
            "head": _rounded(self.head._asdict() if self.head else None, 3),
            "states": _rounded(self.states, 3),
            "gesture": _gesture_dict(self.gesture) if self.gesture else None,
            "anxiety": self.anxiety.as_dict() if self.anxiety else None,
        }


@dataclass(frozen=True)
class Result:
    """`size` is (width, height); `faces` come largest first; `events` happened on this frame."""

    t: float
    size: tuple[int, int]
    faces: tuple[Face, ...]
    events: tuple[Event, ...] = ()

    def measured(self) -> Measured:
        faces = [face.as_dict() for face in self.faces]
        return {"t": round(self.t, 3), "size": list(self.size), "faces": faces}

    def as_dict(self, **origin: object) -> dict[str, object]:
        """A line of `mien analyze` or a `state` payload, with `origin`'s keys saying whence."""
        return {"schema": SCHEMA, **origin, **self.measured()}

"""The keys and types of a result in JSON. `mien schema` is generated from these."""

from typing import Literal

from typing_extensions import TypedDict

from mien.analysis.records.observation import Unreadable

SCHEMA = 1
Status = Literal["calibrating", "calm", "elevated", "alert", "unknown"]


class ExpressionJson(TypedDict):
    label: str
    scores: dict[str, float]


class GestureJson(TypedDict):
    hand_at_face: bool
    restless: float | None


class AnxietyJson(TypedDict):
    status: Status
    score: float | None
    code: Unreadable | None
    reason: str | None


class FaceJson(TypedDict):
    """What was not measured is null. `box` is x, y, width and height in pixels."""

    track: int
    box: list[int]
    expression: ExpressionJson | None
    head: dict[str, float] | None
    states: dict[str, float] | None
    gesture: GestureJson | None
    anxiety: AnxietyJson | None


class Measured(TypedDict):
    t: float
    size: list[int]
    faces: list[FaceJson]


class FileLine(Measured):
    """One frame of a file."""

    schema: int
    source: str
    frame: int


class StateLine(Measured):
    """The newest frame of a device."""

    schema: int
    device: str
    time: str
    frame: int

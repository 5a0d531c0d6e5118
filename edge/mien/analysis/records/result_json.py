"""The keys and types of a result in JSON. `mien schemas` is generated from these."""

from typing import Literal

from typing_extensions import TypedDict

from mien.analysis.records.observation import Obstruction
from mien.analysis.records.quality import Unreadable

SCHEMA = 1
Status = Literal["calibrating", "calm", "elevated", "alert", "unknown"]
# Why a status is `unknown`.
Code = Literal[Unreadable, Obstruction]


class ExpressionJson(TypedDict):
    label: str
    scores: dict[str, float]


class GestureJson(TypedDict):
    hand_at_face: bool
    restless: float | None


class QualityJson(TypedDict):
    eyes_hidden: bool
    mouth_hidden: bool
    brightness: float
    blur_mm: float
    noise_share: float


class AnxietyJson(TypedDict):
    status: Status
    score: float | None
    personal: float | None
    code: Code | None
    reason: str | None


class FaceJson(TypedDict):
    """What was not measured is null. `box` is x, y, width and height in pixels."""

    track: int
    box: list[int]
    expression: ExpressionJson | None
    head: dict[str, float] | None
    states: dict[str, float | None] | None
    gesture: GestureJson | None
    quality: QualityJson | None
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

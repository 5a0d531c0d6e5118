"""The keys and types of a result in JSON. `mien schemas` is generated from these."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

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


class GazeJson(TypedDict):
    yaw: float
    pitch: float


class LengthsJson(TypedDict):
    eye_opening_mm: float | None
    lip_gap_mm: float | None
    lip_thickness_mm: float | None
    lip_width_mm: float | None
    lip_red_mm: float | None


class AnxietyJson(TypedDict):
    status: Status
    score: float | None
    personal: float | None
    code: Code | None
    reason: str | None


class FaceJson(TypedDict):
    """What was not measured is null. `box` is x, y, width and height in pixels.

    `gaze` and `lengths` are given only for files, and for a face that can be read.
    """

    track: int
    box: list[int]
    expression: ExpressionJson | None
    head: dict[str, float] | None
    states: dict[str, float | None] | None
    gesture: GestureJson | None
    quality: QualityJson | None
    anxiety: AnxietyJson | None
    gaze: NotRequired[GazeJson | None]
    lengths: NotRequired[LengthsJson]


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

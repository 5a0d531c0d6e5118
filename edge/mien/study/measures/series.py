"""The numbers of every analysed frame as arrays, so that any span is added up at once."""

import itertools
import math
import struct
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from mien.analysis.choice import is_person
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.result_json import Code, FaceJson, FileLine
from mien.capture.timeline import is_gap
from mien.common.arrays import Floats
from mien.study.measures.coverage import code_of, is_usable

Rows = NDArray[np.void]

CODES: tuple[Code, ...] = get_args(Code)
# In place of the index of a label or a code.
NO_INDEX = -1


class _FaceRow(NamedTuple):
    """`frame` counts the analysed frames. The box's centre and size are in shares of the picture.

    What was not measured is NaN.
    """

    frame: int
    track: int
    label: int
    code: int
    is_usable: bool
    x: float
    y: float
    width: float
    height: float
    score: float
    personal: float
    head_yaw: float
    head_pitch: float
    head_roll: float
    gaze_yaw: float
    gaze_pitch: float
    eye_opening_mm: float
    lip_gap_mm: float
    lip_thickness_mm: float
    lip_red_mm: float
    lip_corner_up: float
    hand_at_face: float


_TYPE_CODES = {int: "i", bool: "?", float: "f"}
_FIELDS = [(name, _TYPE_CODES[kind]) for name, kind in _FaceRow.__annotations__.items()]
_PACKED_ROW = struct.Struct("=" + "".join(code for _, code in _FIELDS))


@dataclass(frozen=True, eq=False)
class Series:
    """A frame at `t` stands for `length_s` of the recording. `faces` has a row for each face."""

    t: Floats
    length_s: Floats
    faces: Rows

    @property
    def end_s(self) -> float:
        return float(self.t[-1] + self.length_s[-1])

    @property
    def gaps_s(self) -> tuple[Floats, Floats]:
        """From each frame's end to the next one's start. Mostly that is no time."""
        return (self.t + self.length_s)[:-1], self.t[1:]

    def tracks(self) -> list[int]:
        return sorted(set(self.faces["track"].tolist()))

    def of_track(self, track: int) -> "Series":
        return Series(self.t, self.length_s, self.faces[self.faces["track"] == track])


class SeriesBuilder:
    """Takes a recording's lines in order. Portraits are left out."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self._labels = labels
        self._times_s = array("d")
        self._faces = bytearray()

    def add(self, line: FileLine) -> None:
        for face in filter(is_person, line["faces"]):
            self._faces += _PACKED_ROW.pack(*self._row(face, line["size"]))
        self._times_s.append(line["t"])

    def series(self) -> Series:
        faces = np.frombuffer(self._faces, np.dtype(_FIELDS))
        return Series(np.array(self._times_s), np.array(_lengths_s(self._times_s)), faces)

    def _row(self, face: FaceJson, size: list[int]) -> _FaceRow:
        left, top, width, height = face["box"]
        frame_width, frame_height = size
        expression = face["expression"]
        code = code_of(face)
        # An unreadable face's points, and so its angles, are a guess.
        head = face["head"] if expression else None
        lengths = face.get("lengths")
        return _FaceRow(
            frame=len(self._times_s),
            track=face["track"],
            label=self._labels.index(expression["label"]) if expression else NO_INDEX,
            code=CODES.index(code) if code else NO_INDEX,
            is_usable=is_usable(face),
            x=(left + width / 2) / frame_width,
            y=(top + height / 2) / frame_height,
            width=width / frame_width,
            height=height / frame_height,
            score=_number(face["anxiety"], "score"),
            personal=_number(face["anxiety"], "personal"),
            head_yaw=_number(head, "yaw"),
            head_pitch=_number(head, "pitch"),
            head_roll=_number(head, "roll"),
            gaze_yaw=_number(face.get("gaze"), "yaw"),
            gaze_pitch=_number(face.get("gaze"), "pitch"),
            eye_opening_mm=_number(lengths, "eye_opening_mm"),
            lip_gap_mm=_number(lengths, "lip_gap_mm"),
            lip_thickness_mm=_number(lengths, "lip_thickness_mm"),
            lip_red_mm=_number(lengths, "lip_red_mm"),
            lip_corner_up=_number(face["states"], "lip_corner_up"),
            hand_at_face=_number(face["gesture"], "hand_at_face"),
        )


def _number(group: Mapping[str, object] | None, key: str) -> float:
    value = group[key] if group else None
    return value if isinstance(value, int | float) else math.nan


def _lengths_s(times_s: Sequence[float]) -> list[float]:
    """Each frame lasts until the next. Before a gap and at the end, as long as the one before."""
    lengths_s = []
    length_s = 0.0
    for t, next_t in itertools.pairwise(times_s):
        if not is_gap(next_t - t):
            length_s = next_t - t
        elif length_s == 0:
            length_s = GRID_S
        lengths_s.append(length_s)
    return [*lengths_s, length_s]

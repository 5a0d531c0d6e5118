"""A frame on its way through the analysis: first as it was seen, then as it was observed.

A `SeenFrame` depends on no bundle, so training records it once and reads it with many.
An `ObservedFrame` has no pixels left in it, and is all that the judge is given.
"""

from dataclasses import dataclass
from typing import NamedTuple

from mien.analysis.records.detail import FaceDetail
from mien.analysis.records.head import Box, Head
from mien.analysis.records.observation import Gesture, Observation
from mien.analysis.records.quality import Quality, Unreadable
from mien.analysis.records.results import Face, Merger
from mien.common.arrays import Floats, Pixels


@dataclass(frozen=True, eq=False)
class SeenFace:
    """An `unreadable` face has no `states`.

    `steady_head` is the head less the camera's motion. It is there at ticks only.
    A face is not `settled` while it may be somebody else's, or has yet to show any life.
    """

    track: int
    box: Box
    head: Head
    crop: Pixels
    gesture: Gesture
    quality: Quality
    unreadable: Unreadable | None
    states: Floats | None
    steady_head: Floats | None
    settled: bool
    detail: FaceDetail | None = None

    @property
    def can_be_judged(self) -> bool:
        """True only at ticks."""
        return self.steady_head is not None


@dataclass(frozen=True, eq=False)
class SeenFrame:
    """`size` is (width, height). The `remembered` tracks are in view, or may yet return."""

    t: float
    size: tuple[int, int]
    faces: tuple[SeenFace, ...]
    remembered: frozenset[int]
    merged: tuple[Merger, ...] = ()


@dataclass(frozen=True, eq=False)
class ObservedFace:
    """`face` is the result, still without its anxiety. There is an `observation` at ticks only."""

    face: Face
    unreadable: Unreadable | None = None
    observation: Observation | None = None
    settled: bool = False


@dataclass(frozen=True, eq=False)
class ObservedFrame:
    t: float
    size: tuple[int, int]
    faces: tuple[ObservedFace, ...]
    remembered: frozenset[int]
    merged: tuple[Merger, ...] = ()


class Reading(NamedTuple):
    """What a face's expression was read from, so that the user can teach it."""

    crop: Pixels
    features: Floats

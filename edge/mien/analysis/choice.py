"""Which of a recording's tracks are the chosen person's.

Frame by frame, the interviewer would become "the left face" whenever the participant looks down.
So tracks are grouped into seats by where they are, and a seat is chosen once the recording is over.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mien.analysis.records.result_json import FaceJson, Measured
from mien.common.arrays import Floats

Side = Literal["largest", "left", "right"]
# Of the frames of whoever is there longest.
PASSING_SHARE = 0.1


def is_person(face: FaceJson) -> bool:
    return not (face["anxiety"] and face["anxiety"]["code"] == "still_image")


@dataclass(eq=False)
class _Seat:
    """`company` are the tracks that shared a frame with one of its own."""

    tracks: set[int] = field(default_factory=set)
    company: set[int] = field(default_factory=set)
    frames: int = 0
    frames_as_portrait: int = 0
    box_sum: Floats = field(default_factory=lambda: np.zeros(4))

    @property
    def centre(self) -> list[float]:
        return [*((self.box_sum[:2] + self.box_sum[2:] / 2) / self.frames)]

    @property
    def width(self) -> float:
        return float(self.box_sum[2] / self.frames)

    def suits(self, other: "_Seat") -> bool:
        return math.dist(self.centre, other.centre) < self.width and not self.company & other.tracks

    def take(self, other: "_Seat") -> None:
        self.tracks, self.company = self.tracks | other.tracks, self.company | other.company
        self.frames, self.box_sum = self.frames + other.frames, self.box_sum + other.box_sum


class FaceChoice:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._by_track: dict[int, _Seat] = defaultdict(_Seat)

    def see(self, measured: Measured) -> None:
        in_view = {face["track"] for face in measured["faces"]}
        for face in measured["faces"]:
            seat = self._by_track[face["track"]]
            seat.tracks = {face["track"]}
            seat.company |= in_view - seat.tracks
            seat.frames += 1
            seat.frames_as_portrait += not is_person(face)
            seat.box_sum += face["box"]

    def _seats(self) -> list[_Seat]:
        seats: list[_Seat] = []
        for track in sorted(self._by_track.values(), key=lambda track: -track.frames):
            if track.frames_as_portrait <= track.frames / 2:
                if not (seat := next((seat for seat in seats if seat.suits(track)), None)):
                    seats.append(seat := _Seat())
                seat.take(track)
        return seats

    def _rank(self, seat: _Seat) -> float:
        return {"largest": seat.width, "left": -seat.centre[0], "right": seat.centre[0]}[self._side]

    def tracks(self) -> set[int]:
        """Of the seats that are in view together, the chosen one; and any that is always alone."""
        seats = self._seats()
        least_frames = PASSING_SHARE * max((seat.frames for seat in seats), default=0)
        lasting = {t for seat in seats if seat.frames >= least_frames for t in seat.tracks}
        rivals = [seat for seat in seats if seat.company & lasting and seat.tracks <= lasting]
        alone = [seat for seat in seats if not seat.company & lasting]
        return {t for seat in alone + sorted(rivals, key=self._rank)[-1:] for t in seat.tracks}

"""Which person in a recording the user means by "the left face", "the largest" or "the second".

Frame by frame, the interviewer would become the left face whenever the participant looks down. So
the choice is made once the recording is over. People who are never in view together, and in about
the same place, share a seat. A seat is chosen, and then the person who held it longest.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mien.analysis.records.quality import PORTRAIT
from mien.analysis.records.result_json import FaceJson, Measured

Side = Literal["largest", "left", "right"]
# Someone seen for less than this share of the longest stay is passing by.
PASSING_SHARE = 0.1
# So much of the picture's width is called its middle.
MIDDLE_SHARE = 0.2


def side_at(x_share: float) -> Literal["left", "right"] | None:
    """Of a place that lies this share of the way across the picture. The middle is neither."""
    if abs(x_share - 0.5) <= MIDDLE_SHARE / 2:
        return None
    return "left" if x_share < 0.5 else "right"


def is_person(face: FaceJson) -> bool:
    """`Face.is_person`, for a face that is JSON already."""
    return face["anxiety"] is None or face["anxiety"]["code"] != PORTRAIT


@dataclass
class Place:
    """The mean of a face's boxes. `x` and `y` are its centre."""

    count: int = 0
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0

    @classmethod
    def of(cls, box: Sequence[float]) -> "Place":
        place = cls()
        place.add(box)
        return place

    def add(self, box: Sequence[float]) -> None:
        left, top, width, height = box
        self.count += 1
        self.x += (left + width / 2 - self.x) / self.count
        self.y += (top + height / 2 - self.y) / self.count
        self.width += (width - self.width) / self.count
        self.height += (height - self.height) / self.count

    def is_near(self, other: "Place") -> bool:
        return math.dist((self.x, self.y), (other.x, other.y)) < self.width


@dataclass
class _FrameCount:
    """Of one track. A portrait is `calibrating` until it is seen never to move."""

    total: int = 0
    as_portrait: int = 0
    as_person: int = 0

    def add(self, face: FaceJson) -> None:
        self.total += 1
        is_undecided = face["anxiety"] is not None and face["anxiety"]["status"] == "calibrating"
        if not is_person(face):
            self.as_portrait += 1
        elif not is_undecided:
            self.as_person += 1

    @property
    def is_portrait(self) -> bool:
        return self.as_portrait > self.as_person


@dataclass(eq=False)
class _Track:
    """`company` are the other tracks that were in a frame with it."""

    number: int
    place: Place = field(default_factory=Place)
    company: set[int] = field(default_factory=set)
    frames: _FrameCount = field(default_factory=_FrameCount)


class FaceChoice:
    """`side` may also be a number, which counts from 1 at the picture's left."""

    def __init__(self, side: Side | int) -> None:
        self._side = side
        self._tracks: dict[int, _Track] = {}
        self._groups: set[frozenset[int]] = set()

    def see(self, measured: Measured) -> None:
        in_view = frozenset(face["track"] for face in measured["faces"])
        self._groups.add(in_view)
        for face in measured["faces"]:
            number = face["track"]
            if number not in self._tracks:
                self._tracks[number] = _Track(number)
            track = self._tracks[number]
            track.place.add(face["box"])
            track.company |= in_view - {number}
            track.frames.add(face)

    @property
    def most_at_once(self) -> int:
        """How many people were in view together, without portraits and passers-by."""
        staying = _numbers(self._staying())
        return max((len(group & staying) for group in self._groups), default=0)

    @property
    def staying_people(self) -> int:
        """How many were in view, together or in turn, without portraits and passers-by."""
        return len(self._staying())

    def tracks(self) -> set[int]:
        """The chosen person's track, or none if there is nobody to choose."""
        chosen = self._chosen()
        return {chosen.number} if chosen else set()

    def passed_over(self) -> set[int]:
        """Tracks that might have been meant too, since they were never beside the chosen one."""
        chosen = self._chosen()
        if chosen is None:
            return set()
        staying = self._staying()
        candidates = [
            track
            for track in self._people()
            if track in staying or chosen.place.is_near(track.place)
        ]
        return _numbers(candidates) - chosen.company - {chosen.number}

    def seat_sharers(self) -> set[int]:
        """Tracks that stayed in one seat in turn. They may be one person whose look changed."""
        pairs = itertools.combinations(self._staying(), 2)
        return {track.number for pair in pairs if _share_a_seat(*pair) for track in pair}

    def portraits(self) -> set[int]:
        return _numbers(track for track in self._tracks.values() if track.frames.is_portrait)

    def place_of(self, track: int) -> Place:
        return self._tracks[track].place

    def _chosen(self) -> _Track | None:
        holders = self._seat_holders()
        # Someone who sat alone before the others came is not the left one of two.
        staying = _numbers(self._staying())
        in_company = [track for track in holders if track.company & staying]
        from_left = sorted(in_company or holders, key=lambda track: track.place.x)
        if not from_left:
            return None
        match self._side:
            case "largest":
                return max(from_left, key=lambda track: track.place.width)
            case "left":
                return from_left[0]
            case "right":
                return from_left[-1]
            case number:
                return from_left[number - 1] if number <= len(from_left) else None

    def _seat_holders(self) -> list[_Track]:
        """For each seat, the person who was in it longest."""
        holders: list[_Track] = []
        for track in self._staying():
            if not any(_share_a_seat(holder, track) for holder in holders):
                holders.append(track)
        return holders

    def _people(self) -> list[_Track]:
        """Longest in view first."""
        people = [track for track in self._tracks.values() if not track.frames.is_portrait]
        return sorted(people, key=lambda track: track.frames.total, reverse=True)

    def _staying(self) -> list[_Track]:
        people = self._people()
        longest = max((track.frames.total for track in people), default=0)
        return [track for track in people if track.frames.total >= PASSING_SHARE * longest]


def choose_in_photo(measured: Measured, side: Side | int) -> set[int]:
    """Each photo, and each page of one, needs a choice of its own."""
    choice = FaceChoice(side)
    choice.see(measured)
    return choice.tracks()


def _share_a_seat(holder: _Track, other: _Track) -> bool:
    return holder.place.is_near(other.place) and other.number not in holder.company


def _numbers(tracks: Iterable[_Track]) -> set[int]:
    return {track.number for track in tracks}

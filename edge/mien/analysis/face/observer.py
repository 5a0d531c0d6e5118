"""From frames to what is seen of each person, before any bundle is involved.

The mesh and the crop are fresh in every frame. All that only anxiety needs is done at ticks: the
first frame of each quarter of a second.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from mien.analysis.face.body import Body
from mien.analysis.face.eyes import EyeReader, Eyes
from mien.analysis.face.hands import HandFinder
from mien.analysis.face.looks import look_of
from mien.analysis.face.measure import FaceMeasurer, Measurement
from mien.analysis.face.mesh import Mesh
from mien.analysis.face.roster import DOUBT_S, Roster, Seat
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.records.observation import GRID_S, MAX_GAP_S, ROUNDING_S, Gesture
from mien.common.arrays import Floats, Pixels

HANDS_EVERY_S = 0.5
# From the forehead to the chin.
FACE_M = 0.17
# With frames this close, slow work can wait for one that is not a tick.
SPARE_FRAMES_S = 0.1


@dataclass(frozen=True, eq=False)
class Sighting:
    """`steady_head` is the head less the camera's motion, at ticks where anxiety can be judged.

    A face is not `settled` while it may be somebody else's, or has yet to show any life.
    """

    track: int
    face: Measurement
    states: Floats | None = None
    gesture: Gesture = Gesture()
    steady_head: Floats | None = None
    settled: bool = False


@dataclass(eq=False)
class _Place:
    seat: Seat
    body: Body = field(default_factory=Body)
    eyes: Eyes | None = None
    ticked_at_s: float = -math.inf
    hand_at_face: bool = False
    hands_wanted: bool = False
    hands_sought_at_s: float = -math.inf


def tick_number(t: float) -> float:
    return (t + ROUNDING_S) // GRID_S


class Observer:
    def __init__(self, tracker: Tracker, crop_format: CropFormat, hands: bool = True) -> None:
        self._tracker, self._measure = tracker, FaceMeasurer(crop_format)
        self._read_eyes, self._find_hand = EyeReader(), HandFinder() if hands else None
        self.reset()

    def reset(self) -> None:
        """Start on another recording."""
        self._roster, self._frame_t = Roster(), math.nan
        self.forget()

    def forget(self) -> None:
        """Drop every track. Their numbers are not used again."""
        self._places: dict[int, _Place] = {}
        self._roster.occupants.clear()
        self._tracker.reset()

    @property
    def remembered(self) -> set[int]:
        """The tracks that are in view, or may yet return."""
        return {someone.track for someone in self._roster.occupants}

    def is_tick(self, t: float) -> bool:
        return tick_number(t) != tick_number(self._frame_t)

    def step(self, frame: Pixels, t: float, thorough: bool = False) -> list[Sighting]:
        is_tick = self.is_tick(t)
        busy, self._frame_t = is_tick and t - self._frame_t < SPARE_FRAMES_S, t
        portraits = sum(p.seat.occupant.life.is_still_image for p in self._places.values())
        meshes = self._tracker.step(frame, t, thorough, busy, portraits)
        self._keep_places(meshes, t)
        return [self._sight(self._places[n], frame, m, t, is_tick, busy) for n, m in meshes.items()]

    def _keep_places(self, in_view: Collection[int], t: float) -> None:
        """A place is kept while its occupant is remembered, and has not turned up elsewhere."""
        roster, places, taken = self._roster, {}, set[object]()
        for number, place in sorted(self._places.items(), key=lambda item: -item[1].ticked_at_s):
            occupant = place.seat.occupant
            if number in self._tracker.remembered and occupant in {*roster.occupants} - taken:
                places[number] = place
                taken.add(occupant)
        self._places = places | {
            n: _Place(Seat(roster.newcomer(t))) for n in in_view if n not in places
        }
        roster.keep_up([self._places[number].seat for number in in_view], t)

    def _sight(
        self, place: _Place, frame: Pixels, mesh: Mesh, t: float, is_tick: bool, busy: bool
    ) -> Sighting:
        face, gap_s = self._measure(frame, mesh), t - place.ticked_at_s
        if gap_s > MAX_GAP_S:
            place.body, place.eyes, gap_s, is_tick = Body(), None, GRID_S, True
            place.seat.unlike_s = DOUBT_S  # whoever is there now gets no benefit of the doubt
        if is_tick:
            place.ticked_at_s = t
            place.body.look(frame, mesh.region)
            place.hands_wanted |= place.body.stirring or place.hand_at_face
        if not busy:
            self._seek_hands(place, frame, mesh, t)
        if is_tick and not face.unreadable:
            look = None if place.hand_at_face else look_of(frame, mesh, face.head)
            self._roster.see(place.seat, look, t, gap_s)
        occupant, gesture = place.seat.occupant, Gesture(place.hand_at_face, place.body.restless)
        if is_tick:
            occupant.life.look(frame, mesh.region, t, gap_s)
        if occupant.life.is_still_image:
            return Sighting(occupant.track, replace(face, unreadable="still_image"))
        if face.unreadable:
            place.eyes = None
            return Sighting(occupant.track, face, gesture=gesture)
        if is_tick or place.eyes is None:
            place.eyes = self._read_eyes(frame, mesh, face.placement)
        states = self._measure.states(mesh, place.eyes, face.placement)
        steady = _steadied(face, place.body.drift) if is_tick and not place.seat.in_doubt else None
        settled = occupant.life.shown and not place.seat.in_doubt
        return Sighting(occupant.track, face, states, gesture, steady, settled)

    def _seek_hands(self, place: _Place, frame: Pixels, mesh: Mesh, t: float) -> None:
        """The palm detector is the slowest model, and no hand comes or goes without a stir."""
        is_due = t - place.hands_sought_at_s >= HANDS_EVERY_S - SPARE_FRAMES_S
        if self._find_hand and place.hands_wanted and is_due:
            place.hand_at_face = self._find_hand(frame, mesh.region)
            place.hands_wanted, place.hands_sought_at_s = False, t


def _steadied(face: Measurement, drift: Floats) -> Floats:
    head = np.array(face.head)
    head[2:5] -= drift * (1, FACE_M, FACE_M)
    return head

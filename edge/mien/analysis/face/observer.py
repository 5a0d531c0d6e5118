"""Turns frames into what is seen of each person. No bundle is involved yet.

The mesh and the crop are fresh in every frame. All that only anxiety needs is done at ticks: the
first frame of each quarter of a second.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from mien.analysis.face.appearance import appearance_of
from mien.analysis.face.body import BodyMotion
from mien.analysis.face.eyes import EyeReader, Eyes
from mien.analysis.face.hands import HandFinder, HandWatch
from mien.analysis.face.measure import FaceMeasurer, Measurement
from mien.analysis.face.mesh import Mesh
from mien.analysis.face.reidentify import Assignment, Reidentifier
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.records.observation import GRID_S, MAX_GAP_S, ROUNDING_S, Gesture
from mien.common.arrays import Floats, Pixels

# From the forehead to the chin.
FACE_HEIGHT_M = 0.17
# With frames this close together, slow work can wait for one that is not a tick.
SPARE_FRAMES_S = 0.1


@dataclass(frozen=True, eq=False)
class Sighting:
    """One person in one frame.

    `steady_head` is the head less the camera's motion, at ticks where anxiety can be judged.
    A face is not `settled` while it may be somebody else's, or has yet to show any life.
    """

    track: int
    face: Measurement
    states: Floats | None = None
    gesture: Gesture = Gesture()
    steady_head: Floats | None = None
    settled: bool = False


@dataclass(frozen=True)
class _Moment:
    """A frame and its time. In a `busy` one, work that can wait is left to the next frame."""

    frame: Pixels
    t: float
    is_tick: bool
    busy: bool


@dataclass(eq=False)
class _Followed:
    """What is kept from frame to frame about one of the tracker's tracklets."""

    assignment: Assignment
    body: BodyMotion = field(default_factory=BodyMotion)
    hand: HandWatch = field(default_factory=HandWatch)
    eyes: Eyes | None = None
    ticked_at_s: float = -math.inf

    def was_lost_before(self, t: float) -> bool:
        return t - self.ticked_at_s > MAX_GAP_S

    def restart(self, t: float) -> None:
        """Nothing from before the gap can be compared with now, and it may be somebody else."""
        self.body = BodyMotion()
        self.eyes = None
        self.ticked_at_s = t - GRID_S
        self.assignment.distrust()


def tick_number(t: float) -> float:
    return (t + ROUNDING_S) // GRID_S


class Observer:
    """Follows the people in one recording. Without `hands`, no hand is ever seen at a face."""

    def __init__(self, tracker: Tracker, crop_format: CropFormat, *, hands: bool = True) -> None:
        self._tracker = tracker
        self._measure = FaceMeasurer(crop_format)
        self._read_eyes = EyeReader()
        self._find_hand = HandFinder() if hands else None
        self.reset()

    def reset(self) -> None:
        """Start on another recording."""
        self._reidentifier = Reidentifier()
        self._frame_t = math.nan
        self.forget()

    def forget(self) -> None:
        """Drop every track. Their numbers are not used again."""
        self._followed: dict[int, _Followed] = {}
        self._reidentifier.people.clear()
        self._tracker.reset()

    @property
    def remembered(self) -> set[int]:
        """The tracks that are in view, or may yet return."""
        return {person.track for person in self._reidentifier.people}

    def is_tick(self, t: float) -> bool:
        """Whether a frame at `t` would be the first of its quarter of a second."""
        return tick_number(t) != tick_number(self._frame_t)

    def step(self, frame: Pixels, t: float, thorough: bool = False) -> list[Sighting]:
        """Everyone in a BGR frame, largest first. `thorough` searches a photo for small faces."""
        is_tick = self.is_tick(t)
        has_spare_frames = t - self._frame_t < SPARE_FRAMES_S
        moment = _Moment(frame, t, is_tick, busy=is_tick and has_spare_frames)
        self._frame_t = t
        meshes = self._tracker.step(
            frame, t, thorough=thorough, busy=moment.busy, portraits=self._count_portraits()
        )
        self._assign_people(meshes.keys(), t)
        return [
            self._sight(self._followed[number], mesh, moment) for number, mesh in meshes.items()
        ]

    def _count_portraits(self) -> int:
        people = (followed.assignment.person for followed in self._followed.values())
        return sum(person.liveness.is_still_image for person in people)

    def _assign_people(self, in_view: Collection[int], t: float) -> None:
        self._drop_stale_tracklets()
        for number in in_view:
            if number not in self._followed:
                self._followed[number] = _Followed(Assignment(self._reidentifier.add_person(t)))
        present = [self._followed[number].assignment.person for number in in_view]
        self._reidentifier.mark_present(present, t)

    def _drop_stale_tracklets(self) -> None:
        """A tracklet is kept while its person is remembered, and has not turned up elsewhere."""
        unclaimed = set(self._reidentifier.people)
        newest_first = sorted(self._followed.items(), key=lambda item: -item[1].ticked_at_s)
        self._followed = {}
        for number, followed in newest_first:
            person = followed.assignment.person
            if number in self._tracker.remembered and person in unclaimed:
                self._followed[number] = followed
                unclaimed.remove(person)

    def _sight(self, followed: _Followed, mesh: Mesh, moment: _Moment) -> Sighting:
        face = self._measure(moment.frame, mesh)
        if followed.was_lost_before(moment.t):
            followed.restart(moment.t)
            moment = replace(moment, is_tick=True)
        self._watch_gesture(followed, mesh, moment)
        if moment.is_tick:
            self._check_person(followed, mesh, face, moment)
        return self._describe(followed, mesh, face, moment)

    def _watch_gesture(self, followed: _Followed, mesh: Mesh, moment: _Moment) -> None:
        if moment.is_tick:
            followed.body.update(moment.frame, mesh.region)
            if followed.body.stirring or followed.hand.at_face:
                followed.hand.may_have_changed = True
        if self._find_hand and not moment.busy and followed.hand.is_due(moment.t):
            followed.hand.record(moment.t, at_face=self._find_hand(moment.frame, mesh.region))

    def _check_person(
        self, followed: _Followed, mesh: Mesh, face: Measurement, moment: _Moment
    ) -> None:
        """Whose face this is, and whether it is alive."""
        elapsed_s = moment.t - followed.ticked_at_s
        followed.ticked_at_s = moment.t
        if not face.unreadable:
            is_hidden = followed.hand.at_face
            appearance = None if is_hidden else appearance_of(moment.frame, mesh, face.head)
            self._reidentifier.update(followed.assignment, appearance, moment.t, elapsed_s)
        followed.assignment.person.liveness.update(moment.frame, mesh.region, moment.t, elapsed_s)

    def _describe(
        self, followed: _Followed, mesh: Mesh, face: Measurement, moment: _Moment
    ) -> Sighting:
        person = followed.assignment.person
        gesture = Gesture(followed.hand.at_face, followed.body.restless)
        if person.liveness.is_still_image:
            return Sighting(person.track, replace(face, unreadable="still_image"))
        if face.unreadable:
            followed.eyes = None
            return Sighting(person.track, face, gesture=gesture)
        if moment.is_tick or followed.eyes is None:
            followed.eyes = self._read_eyes(moment.frame, mesh, face.placement)
        is_trusted = not followed.assignment.in_doubt
        can_be_judged = moment.is_tick and is_trusted
        return Sighting(
            person.track,
            face,
            states=self._measure.states(mesh, followed.eyes, face.placement),
            gesture=gesture,
            steady_head=_steadied(face, followed.body.drift) if can_be_judged else None,
            settled=is_trusted and person.liveness.has_moved,
        )


def _steadied(face: Measurement, drift: Floats) -> Floats:
    """The head, with the camera's motion taken out of its roll, x and y."""
    roll_deg, x_faces, y_faces = drift
    return np.array(face.head) - (
        0,
        0,
        roll_deg,
        x_faces * FACE_HEIGHT_M,
        y_faces * FACE_HEIGHT_M,
        0,
    )

"""Finding, following and measuring the people in a frame. No bundle is involved.

The mesh and the crop are fresh in every frame. All that only anxiety needs is done at ticks: the
first frame of each quarter of a second. So a scene gives the same ticks at any frame rate.
"""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from mien.analysis.face.appearance import AppearanceReader, LatestAppearance
from mien.analysis.face.body import BodyMotion
from mien.analysis.face.eyes import EyeReader, Eyes
from mien.analysis.face.hands import HandFinder, HandWatch
from mien.analysis.face.liveness import Liveness
from mien.analysis.face.measure import FaceMeasurer, Measurement
from mien.analysis.face.mesh import Mesh
from mien.analysis.face.quality import RecentQuality
from mien.analysis.face.reidentify import NO_CLUE, REMEMBER_S, Clue, Identity, Person, Reidentifier
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.records.frames import SeenFace, SeenFrame
from mien.analysis.records.observation import GRID_S, MAX_GAP_S, Gesture
from mien.analysis.records.quality import Unreadable
from mien.analysis.settings import Analysis
from mien.common.arrays import Pixels

# Turned further than this, or with a hand at it, a face says little about whose it is.
TELLING_YAW_DEG = 30.0
WEAK_CLUE_WEIGHT = 0.5


class _Moment(NamedTuple):
    frame: Pixels
    t: float
    is_tick: bool


@dataclass(eq=False)
class _Followed:
    """What is kept from frame to frame about one of the tracker's tracklets.

    `person` is whom its `liveness` is about.
    """

    identity: Identity = field(default_factory=Identity)
    appearance: LatestAppearance = field(default_factory=LatestAppearance)
    person: Person | None = None
    liveness: Liveness = field(default_factory=Liveness)
    body: BodyMotion = field(default_factory=BodyMotion)
    hand: HandWatch = field(default_factory=HandWatch)
    quality: RecentQuality = field(default_factory=RecentQuality)
    eyes: Eyes | None = None
    ticked_at_s: float = -math.inf

    def restart(self, t: float) -> None:
        """Nothing from before can be compared with now."""
        self.body = BodyMotion()
        self.quality = RecentQuality()
        self.eyes = None
        self.ticked_at_s = t - GRID_S


class _Sighting(NamedTuple):
    followed: _Followed
    mesh: Mesh
    face: Measurement


class Seer:
    """Someone who has left keeps their track if they are back within `remember_s`."""

    def __init__(
        self, crop_format: CropFormat, analysis: Analysis, remember_s: float = REMEMBER_S
    ) -> None:
        self._tracker = Tracker(
            analysis.max_faces, analysis.min_face_px, analysis.ignore, doubtful=True
        )
        self._measurer = FaceMeasurer(crop_format)
        self._read_appearance = AppearanceReader()
        self._read_eyes = EyeReader()
        self._find_hand = HandFinder()
        self._remember_s = remember_s
        self._size = (0, 0)
        self.reset()

    def reset(self) -> None:
        """Start on another recording."""
        self._reidentifier = Reidentifier(self._remember_s)
        self.forget()

    def forget(self) -> None:
        """Drop every track. Their numbers are not used again."""
        self._reidentifier.people.clear()
        self._liveness_by_track: dict[int, Liveness] = {}
        self.lose_sight()

    def lose_sight(self) -> None:
        """Take everyone for absent, as after a gap in the frames."""
        self._followed: dict[int, _Followed] = {}
        self._tracker.reset()

    def is_tick(self, t: float) -> bool:
        """Whether a frame at `t` would be the first of its quarter of a second."""
        return self._tracker.is_tick(t)

    def see(self, frame_bgr: Pixels, t: float, *, thorough: bool = False) -> SeenFrame:
        """`thorough` is for a photo: it searches all of it at once."""
        size = (frame_bgr.shape[1], frame_bgr.shape[0])
        if size != self._size:  # no face is where it was
            self.lose_sight()
            self._size = size
        moment = _Moment(frame_bgr, t, is_tick=thorough or self.is_tick(t))
        at_once = thorough or self._tracker.stands_alone(t)
        sightings = self._sight_all(moment, thorough=thorough)
        if moment.is_tick:
            self._identify(sightings, moment, at_once=at_once)
        faces = [
            self._describe(sighting, sighting.followed.identity.shown_person, moment)
            for sighting in sightings
            if sighting.followed.identity.shown_person
        ]
        remembered = frozenset(person.track for person in self._reidentifier.people)
        return SeenFrame(t, size, tuple(faces), remembered)

    def _sight_all(self, moment: _Moment, *, thorough: bool) -> list[_Sighting]:
        portraits = sum(followed.liveness.is_still_image for followed in self._followed.values())
        meshes = self._tracker.step(moment.frame, moment.t, thorough=thorough, portraits=portraits)
        self._followed = {
            number: self._followed.get(number) or _Followed() for number in self._tracker.remembered
        }
        return [
            self._sight(self._followed[number], mesh, moment) for number, mesh in meshes.items()
        ]

    def _sight(self, followed: _Followed, mesh: Mesh, moment: _Moment) -> _Sighting:
        if moment.is_tick:
            if moment.t - followed.ticked_at_s > MAX_GAP_S:
                followed.restart(moment.t)
            self._watch(followed, mesh, moment)
        face = self._measurer(
            moment.frame, mesh, followed.quality, moment.t, is_tick=moment.is_tick
        )
        if mesh.is_doubtful:
            face = replace(face, unreadable=followed.quality.fault or _why_doubtful(face))
        return _Sighting(followed, mesh, face)

    def _watch(self, followed: _Followed, mesh: Mesh, moment: _Moment) -> None:
        """For gestures, and for signs of life."""
        followed.body.update(moment.frame, mesh.region)
        if followed.hand.is_due(moment.t, stirring=followed.body.stirring):
            followed.hand.record(moment.t, at_face=self._find_hand(moment.frame, mesh.region))
        followed.liveness.update(moment.frame, mesh.region, moment.t - followed.ticked_at_s)
        followed.ticked_at_s = moment.t

    def _identify(self, sightings: list[_Sighting], moment: _Moment, *, at_once: bool) -> None:
        clues = {seen.followed.identity: self._clue(seen, moment.frame) for seen in sightings}
        identities = [followed.identity for followed in self._followed.values()]
        missed = [identity for identity in identities if identity not in clues]
        self._reidentifier.update(clues, missed, moment.t, at_once=at_once)
        for followed, mesh, _ in sightings:
            person = followed.identity.person
            if person and person is not followed.person:
                self._hand_over(followed, person, mesh)
        remembered = {person.track for person in self._reidentifier.people}
        for track in self._liveness_by_track.keys() - remembered:
            del self._liveness_by_track[track]

    def _clue(self, sighting: _Sighting, frame: Pixels) -> Clue:
        followed, mesh, face = sighting
        if mesh.is_doubtful:
            return NO_CLUE
        read = partial(self._read_appearance, frame, mesh, face.quality)
        appearance = followed.appearance.at_tick(face.crop, read)
        if face.unreadable:
            return Clue(appearance, weight=0.0)
        is_weak = followed.hand.at_face or abs(face.head.yaw) > TELLING_YAW_DEG
        return Clue(appearance, weight=WEAK_CLUE_WEIGHT if is_weak else 1.0)

    def _hand_over(self, followed: _Followed, person: Person, mesh: Mesh) -> None:
        """A sleeper or a portrait that was hidden for a while is still one, in the same place."""
        earlier = self._liveness_by_track.get(person.track)
        if earlier and earlier.was_last_at(mesh.region):
            followed.liveness = earlier
        elif followed.person in self._reidentifier.people:
            followed.liveness = Liveness()  # what it has shown so far was somebody else's life
        followed.person = person
        self._liveness_by_track[person.track] = followed.liveness

    def _describe(self, sighting: _Sighting, person: Person, moment: _Moment) -> SeenFace:
        followed, mesh, face = sighting
        unreadable: Unreadable | None = face.unreadable
        gesture = Gesture(followed.hand.at_face, followed.body.restless)
        states = None
        steady_head = None
        if followed.liveness.is_still_image:
            unreadable = "still_image"
            gesture = Gesture()
        if unreadable:
            followed.eyes = None
        else:
            if moment.is_tick or followed.eyes is None:
                followed.eyes = self._read_eyes(moment.frame, mesh, face.placement)
            states = self._measurer.states(mesh, followed.eyes, face.placement)
        is_trusted = not (unreadable or followed.identity.in_doubt)
        if is_trusted and moment.is_tick:
            steady_head = followed.body.steadied(face.head)
        return SeenFace(
            track=person.track,
            box=face.box,
            head=face.head,
            crop=face.crop,
            gesture=gesture,
            quality=face.quality,
            unreadable=unreadable,
            states=states,
            steady_head=steady_head,
            settled=is_trusted and followed.liveness.has_moved,
        )


def _why_doubtful(face: Measurement) -> Unreadable:
    is_covered = face.quality.eyes_hidden or face.quality.mouth_hidden
    return "covered" if is_covered and face.unreadable != "turned_away" else "turned_away"

"""Finding, following and measuring the people in a frame. No bundle is involved.

The mesh and the crop are fresh in every frame. All that only anxiety needs is done at ticks: the
first frame of each quarter of a second. So a scene gives the same ticks at any frame rate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from mien.analysis.face.appearance import AppearanceReader, LatestAppearance
from mien.analysis.face.body import BodyMotion
from mien.analysis.face.detail import detail_of
from mien.analysis.face.eyes import EyeReader, Eyes
from mien.analysis.face.freeze import FaceFreeze
from mien.analysis.face.hands import HandFinder, HandWatch
from mien.analysis.face.liveness import Liveness
from mien.analysis.face.measure import FaceMeasurer, Measurement
from mien.analysis.face.mesh import Mesh
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.face.quality import RecentQuality
from mien.analysis.face.reidentify import (
    REMEMBER_S,
    AppearanceSample,
    Assignment,
    Gallery,
    Person,
    Reidentifier,
)
from mien.analysis.face.states import state_lengths_m
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.imaging.stillness import Zone
from mien.analysis.records.frames import SeenFace, SeenFrame
from mien.analysis.records.observation import GRID_S, MAX_GAP_S, Gesture
from mien.analysis.records.quality import Unreadable
from mien.analysis.settings import Analysis
from mien.common.arrays import Floats, Pixels

# Turned further than this, or with a hand at it, a face says little about whose it is.
MAX_RELIABLE_YAW_DEG = 30.0
WEAK_SAMPLE_WEIGHT = 0.5


class _Moment(NamedTuple):
    frame: Pixels
    t: float
    is_tick: bool


@dataclass(eq=False)
class _TrackletState:
    """What is kept from frame to frame about one of the tracker's tracklets.

    `person` is whom its `liveness` is about.
    """

    assignment: Assignment = field(default_factory=Assignment)
    appearance: LatestAppearance = field(default_factory=LatestAppearance)
    person: Person | None = None
    liveness: Liveness = field(default_factory=Liveness)
    freeze: FaceFreeze = field(default_factory=FaceFreeze)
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


class _MeasuredFace(NamedTuple):
    tracklet: _TrackletState
    mesh: Mesh
    face: Measurement


class FaceObserver:
    """Follows the people in one recording, and measures their faces.

    Someone who has left keeps their track if they are back within `remember_s`. With `detailed`,
    the eyes and the quality are measured in every frame too, and each face has its detail.
    """

    def __init__(
        self,
        crop_format: CropFormat,
        analysis: Analysis,
        remember_s: float = REMEMBER_S,
        *,
        models: FaceModels = BUILT_IN_MODELS,
        detailed: bool = False,
        recorded: bool = False,
    ) -> None:
        self._tracker = Tracker(
            analysis.max_faces, analysis.min_face_px, analysis.ignore, doubtful=True, models=models
        )
        self._measurer = FaceMeasurer(crop_format, models)
        self._read_appearance = AppearanceReader(models)
        self._read_eyes = EyeReader(models)
        self._find_hand = HandFinder(models)
        self._is_detailed = detailed
        self._is_recorded = recorded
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
        self._tracklets: dict[int, _TrackletState] = {}
        self._tracker.reset()

    def ignore_zones(self, zones: Sequence[Zone]) -> None:
        """In place of the earlier ones, from the next frame on. Tracks outside them go on."""
        self._tracker.ignore_zones(zones)

    def gallery_of(self, track: int) -> Gallery | None:
        """How the person of this track looks, if they are remembered and have been seen well."""
        for person in self._reidentifier.people:
            if person.track == track and person.gallery.count:
                return person.gallery
        return None

    @property
    def is_crowded(self) -> bool:
        return self._tracker.is_crowded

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
        measured_faces = self._measure_all(moment, thorough=thorough)
        if moment.is_tick:
            self._reidentify(measured_faces, moment, at_once=at_once)
        faces = [
            self._describe(measured, measured.tracklet.assignment.shown_person.track, moment)
            for measured in measured_faces
            if measured.tracklet.assignment.shown_person
        ]
        remembered = frozenset(person.track for person in self._reidentifier.people)
        merged = tuple(self._reidentifier.merged) if moment.is_tick else ()
        return SeenFrame(t, size, tuple(faces), remembered, merged)

    def see_photo(self, photo_bgr: Pixels, *, with_hands: bool) -> SeenFrame:
        """As a `thorough` first frame, less all that only a next frame would be compared with."""
        self.reset()
        moment = _Moment(photo_bgr, 0.0, is_tick=True)
        meshes = self._tracker.step(photo_bgr, moment.t, thorough=True)
        faces = []
        for track, mesh in enumerate(meshes.values(), start=1):
            tracklet = _TrackletState()
            tracklet.hand.at_face = with_hands and self._find_hand(photo_bgr, mesh.region)
            faces.append(self._describe(self._measure(tracklet, mesh, moment), track, moment))
        size = (photo_bgr.shape[1], photo_bgr.shape[0])
        return SeenFrame(moment.t, size, tuple(faces), frozenset(face.track for face in faces))

    def _measure_all(self, moment: _Moment, *, thorough: bool) -> list[_MeasuredFace]:
        portrait_count = sum(
            tracklet.liveness.is_still_image for tracklet in self._tracklets.values()
        )
        meshes = self._tracker.step(
            moment.frame, moment.t, thorough=thorough, portrait_count=portrait_count
        )
        self._tracklets = {
            number: self._tracklets.get(number) or _TrackletState()
            for number in self._tracker.remembered
        }
        measured_faces = []
        for number, mesh in meshes.items():
            if moment.is_tick:
                self._update_motion(self._tracklets[number], mesh, moment)
            measured_faces.append(self._measure(self._tracklets[number], mesh, moment))
        return measured_faces

    def _measure(self, tracklet: _TrackletState, mesh: Mesh, moment: _Moment) -> _MeasuredFace:
        face = self._measurer(
            moment.frame, mesh, tracklet.quality, moment.t, is_tick=moment.is_tick
        )
        if self._is_detailed and not moment.is_tick:
            face = self._measurer.with_fresh_quality(moment.frame, mesh, face)
        if mesh.is_doubtful:
            face = replace(face, unreadable=tracklet.quality.fault or _why_doubtful(face))
        return _MeasuredFace(tracklet, mesh, face)

    def _update_motion(self, tracklet: _TrackletState, mesh: Mesh, moment: _Moment) -> None:
        """The body's, the hands', and that inside the face which shows life."""
        if moment.t - tracklet.ticked_at_s > MAX_GAP_S:
            tracklet.restart(moment.t)
        tracklet.body.update(moment.frame, mesh.region)
        if tracklet.hand.is_due(moment.t, stirring=tracklet.body.stirring):
            tracklet.hand.record(moment.t, at_face=self._find_hand(moment.frame, mesh.region))
        elapsed_s = moment.t - tracklet.ticked_at_s
        tracklet.liveness.update(moment.frame, mesh.region, elapsed_s)
        if self._is_recorded:  # a live camera may well repeat the pixels of a sleeper
            tracklet.freeze.update(moment.frame, mesh.region, elapsed_s)
        tracklet.ticked_at_s = moment.t

    def _reidentify(
        self, measured_faces: list[_MeasuredFace], moment: _Moment, *, at_once: bool
    ) -> None:
        samples = {
            seen.tracklet.assignment: self._sample_appearance(seen, moment.frame)
            for seen in measured_faces
        }
        assignments = [tracklet.assignment for tracklet in self._tracklets.values()]
        missed = [assignment for assignment in assignments if assignment not in samples]
        self._reidentifier.update(samples, missed, moment.t, at_once=at_once)
        for tracklet, mesh, _ in measured_faces:
            person = tracklet.assignment.person
            if person and person is not tracklet.person:
                self._restore_liveness(tracklet, person, mesh)
        remembered = {person.track for person in self._reidentifier.people}
        for track in self._liveness_by_track.keys() - remembered:
            del self._liveness_by_track[track]

    def _sample_appearance(self, measured: _MeasuredFace, frame: Pixels) -> AppearanceSample:
        tracklet, mesh, face = measured
        if mesh.is_doubtful:
            return AppearanceSample(None, weight=0.0, place=mesh.region)
        read = partial(self._read_appearance, frame, mesh, face.quality)
        appearance = tracklet.appearance.at_tick(face.crop, read)
        if face.unreadable:
            return AppearanceSample(appearance, weight=0.0, place=mesh.region)
        is_weak = tracklet.hand.at_face or abs(face.head.yaw) > MAX_RELIABLE_YAW_DEG
        weight = WEAK_SAMPLE_WEIGHT if is_weak else 1.0
        return AppearanceSample(appearance, weight, mesh.region)

    def _restore_liveness(self, tracklet: _TrackletState, person: Person, mesh: Mesh) -> None:
        """A sleeper or a portrait that was hidden for a while is still one, in the same place."""
        earlier = self._liveness_by_track.get(person.track)
        if earlier and earlier.was_last_at(mesh.region):
            tracklet.liveness = earlier
        elif tracklet.person in self._reidentifier.people:
            tracklet.liveness = Liveness()  # what it has shown so far was somebody else's life
        tracklet.person = person
        self._liveness_by_track[person.track] = tracklet.liveness

    def _state_lengths_m(self, measured: _MeasuredFace, moment: _Moment) -> Floats:
        tracklet, mesh, face = measured
        if moment.is_tick or self._is_detailed or tracklet.eyes is None:
            tracklet.eyes = self._read_eyes(moment.frame, mesh, face.placement)
        return state_lengths_m(mesh, tracklet.eyes, face.placement)

    def _describe(self, measured: _MeasuredFace, track: int, moment: _Moment) -> SeenFace:
        tracklet, mesh, face = measured
        unreadable: Unreadable | None = face.unreadable
        gesture = Gesture(tracklet.hand.at_face, tracklet.body.restless)
        states = None
        detail = None
        steady_head = None
        if tracklet.liveness.is_still_image:
            unreadable = "still_image"
            gesture = Gesture()
        elif tracklet.freeze.is_frozen and tracklet.liveness.has_moved:
            unreadable = "frozen"
            gesture = Gesture()
        if unreadable:
            tracklet.eyes = None
        else:
            lengths_m = self._state_lengths_m(measured, moment)
            states = self._measurer.states(lengths_m)
            detail = detail_of(moment.frame, mesh, face, lengths_m) if self._is_detailed else None
        is_trusted = not (unreadable or tracklet.assignment.in_doubt)
        if is_trusted and moment.is_tick:
            steady_head = tracklet.body.steadied(face.head)
        return SeenFace(
            track=track,
            box=face.box,
            head=face.head,
            crop=face.crop,
            gesture=gesture,
            quality=face.quality,
            unreadable=unreadable,
            states=states,
            steady_head=steady_head,
            settled=is_trusted and tracklet.liveness.has_moved,
            detail=detail,
        )


def _why_doubtful(face: Measurement) -> Unreadable:
    is_covered = face.quality.eyes_hidden or face.quality.mouth_hidden
    return "covered" if is_covered and face.unreadable != "turned_away" else "turned_away"

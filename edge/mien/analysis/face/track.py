"""Follows each face from its last landmarks, and runs the detector only now and then.

A face that is followed by its place alone is a tracklet. Whose face it is, `reidentify` decides.
A tick goes on from the tick before, whatever the frames between them showed, and new faces are
sought at ticks only. So ticks give exactly the same meshes when the other frames are skipped.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mien.analysis.face.between_ticks import FaceBetweenTicks
from mien.analysis.face.detect import SAME_FACE_MISMATCH, Detection
from mien.analysis.face.locate import FaceLocator, Scene
from mien.analysis.face.mesh import Mesh, face_size_px
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.face.search import SearchPlan, SearchView
from mien.analysis.imaging.region import Region
from mien.analysis.imaging.stillness import Zone, zone_of
from mien.analysis.records.observation import GRID_S, MAX_GAP_S, tick_number
from mien.common.arrays import Pixels

# For this long a face that has vanished is expected back, and continues its tracklet if it is near.
MISSED_S = 3.0
RETURN_MISMATCH = 0.5
# People come in groups, so for this long after a new face more are expected.
MORE_ARRIVALS_S = 1.0
# The mesh can latch on to a pattern after the face has gone, so the detector must agree this often.
VERIFY_EVERY_S = 4.0
# A tracklet ends when the detector has disagreed in so many ticks in a row.
MAX_REFUSALS = 4
# When every place is taken, only a clearly larger face gets one, or two alike would swap for ever.
TIMES_LARGER_TO_REPLACE = 1.5
# A face that found no place is taken to stay this long. Every view is searched again sooner.
REFUSED_FACE_STAYS_S = 30.0
# Sides in faces, and how far the body's centre lies below the face's.
HEAD_SIDE = 2.2
BODY_SIDE = 4.0
BODY_DROP = 2.4


@dataclass(eq=False)
class _Tracklet:
    """A new one is verified at its second tick, and is then allowed no refusal."""

    mesh: Mesh
    found_by: Detection
    seen_at_s: float
    verify_at_s: float
    refusals_left: int = 1
    is_verified: bool = False

    def may_return_at(self, t: float) -> bool:
        return self.is_verified and t - self.seen_at_s <= MISSED_S

    def mark_verified(self, t: float) -> None:
        self.is_verified = True
        self.verify_at_s = t + VERIFY_EVERY_S
        self.refusals_left = MAX_REFUSALS


class Tracker:
    """Follows the largest `max_faces` faces that lie outside the zones to `ignore`.

    With `doubtful`, it also follows faces that are too far turned or covered for the mesh.
    """

    def __init__(
        self,
        max_faces: int,
        min_face_px: int = 0,
        ignore: Sequence[Zone] = (),
        *,
        doubtful: bool = False,
        models: FaceModels = BUILT_IN_MODELS,
    ) -> None:
        self._locator = FaceLocator(models, doubtful=doubtful)
        self._max_faces = max_faces
        self._min_face_px = max(min_face_px, 1)
        self._ignore = ignore
        self._plan = SearchPlan((1, 1), 0.0)  # each recording's first frame replaces it
        self.reset()

    def reset(self) -> None:
        """Start on another recording."""
        self._numbers = itertools.count(1)
        self._capacity = self._max_faces
        self._tracklets: dict[int, _Tracklet] = {}
        self._visible: dict[int, _Tracklet] = {}
        self._between_ticks: dict[int, FaceBetweenTicks] = {}
        self._tick_t = -math.inf
        self._arrival_t = -math.inf
        self._no_room_t = -math.inf

    def ignore_zones(self, zones: Sequence[Zone]) -> None:
        """In place of the earlier ones. Every view is due again, since it may now show a face."""
        self._ignore = zones
        self._plan = SearchPlan(self._plan.size, self._tick_t)

    @property
    def is_crowded(self) -> bool:
        """Whether a face is left out because every place is taken."""
        is_full = len(self._visible) >= self._capacity
        return is_full and self._tick_t - self._no_room_t <= REFUSED_FACE_STAYS_S

    @property
    def remembered(self) -> set[int]:
        """The tracklets that are in view, or may yet return."""
        return set(self._tracklets)

    def is_tick(self, t: float) -> bool:
        """Whether a frame at `t` would be the first of its quarter of a second."""
        return self.stands_alone(t) or tick_number(t) != tick_number(self._tick_t)

    def stands_alone(self, t: float) -> bool:
        """Whether a frame at `t` would be the first, or too long after a tick to go on from it."""
        return t - self._tick_t > MAX_GAP_S

    def step(
        self, frame: Pixels, t: float, *, thorough: bool = False, portrait_count: int = 0
    ) -> dict[int, Mesh]:
        """The faces in this frame by tracklet number, with the last tick's largest first.

        `thorough` searches all of a photo at once. Each of the `portrait_count` portraits adds a
        place, so that none takes one from a person.
        """
        size = (frame.shape[1], frame.shape[0])
        starts_anew = thorough or self.stands_alone(t) or size != self._plan.size
        if not (starts_anew or self.is_tick(t)):
            return self._follow_between_ticks(frame)

        self._capacity = self._max_faces + min(portrait_count, self._max_faces)
        self._drop_expired(t)
        self._follow_all(frame, t)
        followed = set(self._visible)
        if starts_anew:
            self._plan = SearchPlan(size, t)
            self._search_all_views(frame, t, thorough=thorough)
        else:
            self._search_due_views(frame, t)
        self._drop_gaps(frame, followed)
        self._drop_parts()
        self._tick_t = t
        self._keep_largest(t)
        meshes = {number: tracklet.mesh for number, tracklet in self._visible.items()}
        self._between_ticks = {
            number: FaceBetweenTicks(self._locator, mesh) for number, mesh in meshes.items()
        }
        return meshes

    def _follow_between_ticks(self, frame: Pixels) -> dict[int, Mesh]:
        """A face that is lost is left to the next tick."""
        meshes: dict[int, Mesh] = {}
        for number, face in list(self._between_ticks.items()):
            mesh = face.follow(frame)
            if mesh and self._is_wanted(mesh, frame, beside=meshes.values()):
                meshes[number] = mesh
            else:
                del self._between_ticks[number]
        return meshes

    def _drop_gaps(self, frame: Pixels, followed: set[int]) -> None:
        """A face that has just been found may be a gap, or may have left its last mesh in one."""
        for number in sorted(self._visible.keys() - followed):
            self._drop_if_gap(number, _scene_around(number, self._visible, frame))
        found = [
            each.mesh.region for number, each in self._visible.items() if number not in followed
        ]
        for number in followed:
            self._drop_if_gap(number, Scene(frame, found))

    def _drop_if_gap(self, number: int, scene: Scene) -> None:
        if self._locator.is_gap(scene, self._visible[number].mesh):
            del self._visible[number]

    def _drop_parts(self) -> None:
        """A face replaces any that turn out to be parts of it, such as a box on its forehead."""
        faces = [mesh.region for mesh in self._visible_meshes()]
        self._visible = {
            number: tracklet
            for number, tracklet in self._visible.items()
            if not any(_is_part_of(tracklet.mesh.region, face) for face in faces)
        }

    def _keep_largest(self, t: float) -> None:
        largest_first = sorted(self._visible.items(), key=lambda item: -item[1].mesh.region.side)
        if len(largest_first) > self._capacity:
            self._no_room_t = t
        self._visible = dict(largest_first[: self._capacity])

    def _visible_meshes(self) -> list[Mesh]:
        return [tracklet.mesh for tracklet in self._visible.values()]

    def _drop_expired(self, t: float) -> None:
        self._tracklets = {
            number: tracklet
            for number, tracklet in self._tracklets.items()
            if number in self._visible or tracklet.may_return_at(t)
        }

    def _follow_all(self, frame: Pixels, t: float) -> None:
        followed = self._visible
        self._visible = {}
        for number in sorted(followed):  # the older one wins if two slide together
            mesh = self._follow(followed[number], _scene_around(number, followed, frame), t)
            if mesh and self._is_wanted(mesh, frame, beside=self._visible_meshes()):
                self._mark_visible(number, mesh, t)

    def _follow(self, tracklet: _Tracklet, scene: Scene, t: float) -> Mesh | None:
        near = tracklet.mesh.region
        mesh = self._locator.fit_mesh(scene.frame, near)
        if mesh is None:
            return self._locator.recover(scene, near)
        # The mesh may have slid off a moving face, and settled on the gap beside the next.
        if scene.others and tracklet.mesh.is_clear and not mesh.is_clear:
            tracklet.verify_at_s = t
        if tick_number(t) < tick_number(tracklet.verify_at_s):
            return mesh
        verified = self._locator.check(scene, mesh, tracklet.found_by.view)
        if verified:
            tracklet.mark_verified(t)
            return verified
        tracklet.refusals_left -= 1
        return mesh if tracklet.refusals_left > 0 else None

    def _search_all_views(self, frame: Pixels, t: float, *, thorough: bool) -> None:
        """For a photo or a first frame. Once there is a face, less likely views are left out."""
        plan = self._plan
        self._search([plan.whole], frame, t)
        is_clear = any(mesh.is_clear for mesh in self._visible_meshes())
        # A doubtful find may be a part of a face that fills the frame. No profile's mesh is clear.
        is_sure = thorough and any(each.found_by.is_sure for each in self._visible.values())
        if not (is_clear or is_sure):
            self._search([plan.wider], frame, t, persist=not self._visible)
        if not self._visible:
            self._search([plan.widest], frame, t, persist=True)
        if not self._visible:
            self._search(plan.whole_turned, frame, t)
        self._search(plan.tiles, frame, t)
        if thorough and not self._visible:
            self._search(plan.wider_turned + plan.tiles_turned, frame, t)
        if thorough:
            self._search(plan.unsearched_at_usual_angle(), frame, t)

    def _search_due_views(self, frame: Pixels, t: float) -> None:
        excluded = list(self._ignore)
        for tracklet in self._visible.values():
            parts = _head_and_body(tracklet.mesh.region)
            excluded += [zone_of(part, self._plan.size) for part in parts]
        views = self._plan.due(frame, t, excluded, face_expected=self._expects_a_face(t))
        self._search(views, frame, t)

    def _search(
        self, views: list[SearchView], frame: Pixels, t: float, *, persist: bool = False
    ) -> None:
        for view in views:
            view.mark_searched(t)
            for detection in self._locator.detect(frame, view.region):
                self._add_if_new(detection, frame, t, persist=persist)

    def _expects_a_face(self, t: float) -> bool:
        someone_is_missed = len(self._visible) < len(self._tracklets)
        someone_has_just_come = t - self._arrival_t <= MORE_ARRIVALS_S
        return not self._visible or someone_is_missed or someone_has_just_come

    def _add_if_new(self, detection: Detection, frame: Pixels, t: float, *, persist: bool) -> None:
        region = detection.region
        if _is_claimed(region, self._visible_meshes()):
            self._count_as_verification(detection, t)
            return
        if self._is_ignored(region, frame):
            return
        if not self._has_room_for(region):
            self._note_if_left_out(detection, frame, t)
            return
        mesh = self._locator.acquire(frame, detection, persist=persist)
        if mesh and self._is_wanted(mesh, frame, beside=self._visible_meshes()):
            self._plan.expect_angle_of(mesh.region)
            self._mark_visible(self._tracklet_for(mesh, detection, t), mesh, t)

    def _note_if_left_out(self, detection: Detection, frame: Pixels, t: float) -> None:
        """A pattern on the wall must not crowd a room, so the mesh checks it now and then."""
        if t - self._no_room_t < VERIFY_EVERY_S:
            return
        mesh = self._locator.acquire(frame, detection, persist=False)
        if mesh is None or not self._is_wanted(mesh, frame, beside=self._visible_meshes()):
            return
        scene = Scene(frame, [other.region for other in self._visible_meshes()])
        if not self._locator.is_gap(scene, mesh):
            self._no_room_t = t

    def _count_as_verification(self, detection: Detection, t: float) -> None:
        """A search that meets a clear, known face saves its next verification."""
        for tracklet in self._visible.values():
            is_clear = tracklet.is_verified and tracklet.mesh.is_clear
            is_met = detection.region.mismatch(tracklet.mesh.region) <= SAME_FACE_MISMATCH
            if is_clear and is_met and not detection.is_faint:
                tracklet.mark_verified(t)

    def _mark_visible(self, number: int, mesh: Mesh, t: float) -> None:
        tracklet = self._tracklets[number]
        tracklet.mesh = mesh
        tracklet.seen_at_s = t
        self._visible[number] = tracklet

    def _is_wanted(self, mesh: Mesh, frame: Pixels, *, beside: Iterable[Mesh]) -> bool:
        _, _, width_px, height_px = mesh.box_within(frame.shape[1], frame.shape[0])
        if min(width_px, height_px) < self._min_face_px:
            return False
        return not (_is_claimed(mesh.region, beside) or self._is_ignored(mesh.region, frame))

    def _is_ignored(self, region: Region, frame: Pixels) -> bool:
        x = region.x / frame.shape[1]
        y = region.y / frame.shape[0]
        return any(
            0 <= x - left <= width and 0 <= y - top <= height
            for left, top, width, height in self._ignore
        )

    def _has_room_for(self, region: Region) -> bool:
        if len(self._visible) < self._capacity:
            return True
        smallest_side = min(tracklet.mesh.region.side for tracklet in self._visible.values())
        return region.side > TIMES_LARGER_TO_REPLACE * smallest_side

    def _tracklet_for(self, mesh: Mesh, detection: Detection, t: float) -> int:
        """The number of the tracklet that vanished near this face, or else of a new one."""
        mismatches = {
            number: mesh.region.mismatch(tracklet.mesh.region)
            for number, tracklet in self._tracklets.items()
            if number not in self._visible
        }
        nearest = min(mismatches, key=mismatches.__getitem__, default=None)
        if nearest is not None and mismatches[nearest] <= RETURN_MISMATCH:
            return nearest
        self._arrival_t = t
        number = next(self._numbers)
        self._tracklets[number] = _Tracklet(mesh, detection, seen_at_s=t, verify_at_s=t + GRID_S)
        return number


def _scene_around(number: int, tracklets: dict[int, _Tracklet], frame: Pixels) -> Scene:
    return Scene(frame, [each.mesh.region for other, each in tracklets.items() if other != number])


def _is_claimed(region: Region, faces: Iterable[Mesh]) -> bool:
    return any(
        region.mismatch(face.region) <= SAME_FACE_MISMATCH or _is_part_of(region, face.region)
        for face in faces
    )


def _is_part_of(region: Region, face: Region) -> bool:
    return region.side < face.side and region.distance_px(face) < face_size_px(face) / 2


def _head_and_body(face: Region) -> tuple[Region, Region]:
    face_px = face_size_px(face)
    return (
        Region(face.x, face.y, HEAD_SIDE * face_px),
        face.below(BODY_DROP * face_px, BODY_SIDE * face_px),
    )

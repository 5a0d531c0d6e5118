"""Follows each face from its last landmarks, and runs the detector only now and then.

A face that is followed by its place alone is a tracklet. Whose face it is, `reidentify` decides.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from mien.analysis.face.detect import SAME_FACE_MISMATCH, Detector
from mien.analysis.face.mesh import Mesh, MeshFitter
from mien.analysis.imaging.region import Region
from mien.analysis.imaging.stillness import differ, thumbnail
from mien.analysis.records.observation import ROUNDING_S
from mien.common.arrays import Pixels

SEARCH_EVERY_S = 0.25
SEARCH_AMONG_FACES_EVERY_S = 1.0
SEARCH_AN_UNCHANGED_SCENE_EVERY_S = 3.0
# A face that comes back this soon, near where it vanished, continues its tracklet.
REMEMBER_S = 30.0
RETURN_MISMATCH = 0.5
# For this long, a face that has vanished is searched for as keenly as in an empty scene.
MISSED_S = 3.0
# The mesh can latch on to a pattern after the face has gone; the detector must agree this often.
CONFIRM_WITHIN_S = 5.0
# When every place is taken, only a clearly larger face gets one, or two alike would swap for ever.
TIMES_LARGER_TO_REPLACE = 1.5
# Left, top, width and height, in shares of the picture.
Zone = Sequence[float]


@dataclass
class _Tracklet:
    region: Region
    seen_at_s: float
    detected_at_s: float


class Tracker:
    """Follows the largest `max_faces` faces that lie outside the zones to `ignore`."""

    def __init__(self, max_faces: int, min_face_px: int = 0, ignore: Sequence[Zone] = ()) -> None:
        self.detect = Detector()
        self.fit_mesh = MeshFitter()
        self._max_faces = max_faces
        self._min_face_px = max(min_face_px, 1)
        self._ignore = ignore
        self.reset()

    def reset(self) -> None:
        """Start on another recording."""
        self._numbers = itertools.count(1)
        self._capacity = self._max_faces
        self._tracklets: dict[int, _Tracklet] = {}
        self._visible: list[int] = []
        self._searched_at_s = -math.inf
        self._checked_at_s = -math.inf
        self._empty_scene: Pixels | None = None

    @property
    def remembered(self) -> set[int]:
        """The tracklets that are in view, or may yet return."""
        return set(self._tracklets)

    def step(
        self,
        frame: Pixels,
        t: float,
        thorough: bool = False,
        *,
        busy: bool = False,
        portraits: int = 0,
    ) -> dict[int, Mesh]:
        """The faces in this frame by tracklet number, largest first.

        In a `busy` frame, a search that can wait does. `portraits` take no room from people.
        """
        self._capacity = self._max_faces + min(portraits, self._max_faces)
        self._drop_expired(t)
        meshes = self._follow(frame)
        lost_a_face = len(meshes) < len(self._visible)
        can_wait = busy and bool(meshes)
        if lost_a_face or (not can_wait and self._search_is_due(frame, t, meshes)):
            self._search(frame, t, meshes, thorough=thorough)
        for number, mesh in meshes.items():
            self._tracklets[number].region = mesh.region
            self._tracklets[number].seen_at_s = t
        largest_first = sorted(meshes, key=lambda number: -meshes[number].region.side)
        self._visible = largest_first[: self._capacity]
        return {number: meshes[number] for number in self._visible}

    def _drop_expired(self, t: float) -> None:
        self._tracklets = {
            number: tracklet
            for number, tracklet in self._tracklets.items()
            if number in self._visible or t - tracklet.seen_at_s <= REMEMBER_S
        }

    def _follow(self, frame: Pixels) -> dict[int, Mesh]:
        meshes: dict[int, Mesh] = {}
        for number in sorted(self._visible):  # oldest first: it wins if two slide together
            mesh = self._fit_unclaimed(frame, self._tracklets[number].region, meshes)
            if mesh:
                meshes[number] = mesh
        return meshes

    def _search_is_due(self, frame: Pixels, t: float, meshes: dict[int, Mesh]) -> bool:
        someone_is_missed = any(
            number not in meshes and t - tracklet.seen_at_s <= MISSED_S
            for number, tracklet in self._tracklets.items()
        )
        is_keen = someone_is_missed or not meshes
        wait_s = SEARCH_EVERY_S if is_keen else SEARCH_AMONG_FACES_EVERY_S
        if t - self._checked_at_s < wait_s - ROUNDING_S:
            return False
        self._checked_at_s = t
        if self._empty_scene is None:
            return True
        is_overdue = t - self._searched_at_s >= SEARCH_AN_UNCHANGED_SCENE_EVERY_S
        return is_overdue or differ(self._empty_scene, thumbnail(frame))

    def _search(self, frame: Pixels, t: float, meshes: dict[int, Mesh], *, thorough: bool) -> None:
        """Add new and returning faces to `meshes`, and remove those that are no longer faces."""
        self._searched_at_s = t
        self._checked_at_s = t
        detections = self.detect(frame, thorough=thorough)
        detections = [region for region in detections if not self._is_ignored(region, frame)]
        for region in detections:
            self._take_in(region, frame, t, meshes)
        for number in list(meshes):
            if t - self._tracklets[number].detected_at_s > CONFIRM_WITHIN_S:
                del meshes[number]
        self._empty_scene = None if meshes or detections else thumbnail(frame)

    def _take_in(self, region: Region, frame: Pixels, t: float, meshes: dict[int, Mesh]) -> None:
        number = _nearest(region, _regions_of(meshes), SAME_FACE_MISMATCH)
        if number is None:
            if not self._has_room_for(region, meshes):
                return
            mesh = self._fit_unclaimed(frame, region, meshes)
            if mesh is None:
                return
            number = self._number_for(mesh.region, t, meshes)
            meshes[number] = mesh
        self._tracklets[number].detected_at_s = t

    def _is_ignored(self, region: Region, frame: Pixels) -> bool:
        x = region.x / frame.shape[1]
        y = region.y / frame.shape[0]
        return any(
            0 <= x - left <= width and 0 <= y - top <= height
            for left, top, width, height in self._ignore
        )

    def _fit_unclaimed(self, frame: Pixels, near: Region, meshes: dict[int, Mesh]) -> Mesh | None:
        """The face near a region, unless it is unwanted or already among the `meshes`."""
        mesh = self.fit_mesh(frame, near)
        if mesh is None or self._is_ignored(mesh.region, frame):
            return None
        _, _, width_px, height_px = mesh.box_within(frame.shape[1], frame.shape[0])
        if min(width_px, height_px) < self._min_face_px:
            return None
        is_claimed = _nearest(mesh.region, _regions_of(meshes), SAME_FACE_MISMATCH) is not None
        return None if is_claimed else mesh

    def _has_room_for(self, region: Region, meshes: dict[int, Mesh]) -> bool:
        if len(meshes) < self._capacity:
            return True
        smallest_side = min(mesh.region.side for mesh in meshes.values())
        return region.side > TIMES_LARGER_TO_REPLACE * smallest_side

    def _number_for(self, region: Region, t: float, meshes: dict[int, Mesh]) -> int:
        """The tracklet that vanished near this region, or else a new one."""
        missing = {
            number: tracklet.region
            for number, tracklet in self._tracklets.items()
            if number not in meshes
        }
        number = _nearest(region, missing, RETURN_MISMATCH)
        if number is None:
            number = next(self._numbers)
            self._tracklets[number] = _Tracklet(region, seen_at_s=t, detected_at_s=t)
        return number


def _regions_of(meshes: dict[int, Mesh]) -> dict[int, Region]:
    return {number: mesh.region for number, mesh in meshes.items()}


def _nearest(region: Region, others: dict[int, Region], max_mismatch: float) -> int | None:
    mismatches = {number: region.mismatch(other) for number, other in others.items()}
    near = [number for number, mismatch in mismatches.items() if mismatch <= max_mismatch]
    return min(near, key=mismatches.__getitem__, default=None)

"""Following each face from its last landmarks, and detecting only now and then."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from mien.analysis.face.detect import SAME_FACE_MISMATCH, Detector
from mien.analysis.face.mesh import Mesh, MeshFitter
from mien.analysis.imaging.region import Region
from mien.analysis.imaging.stillness import differ, thumbnail
from mien.common.arrays import Pixels

SEARCH_EVERY_S = 0.25
SEARCH_AMONG_FACES_EVERY_S = 1.0
SEARCH_AN_UNCHANGED_SCENE_EVERY_S = 3.0
# A face that comes back this soon, near where it vanished, keeps its place.
REMEMBER_S = 30.0
# For this long, a face that has vanished is searched for as keenly as in an empty scene.
MISSED_S = 3.0
RETURN_MISMATCH = 0.5
# The mesh can latch on to a pattern after the face has gone; the detector must agree this often.
CONFIRM_WITHIN_S = 5.0
MARGIN_TO_REPLACE = 1.5
# Left, top, width and height, in shares of the picture.
Zone = Sequence[float]


@dataclass
class _Track:
    region: Region
    seen_at_s: float
    detected_at_s: float


class Tracker:
    def __init__(self, max_faces: int, min_face_px: int = 0, ignore: Sequence[Zone] = ()) -> None:
        self.detect, self.fit_mesh = Detector(), MeshFitter()
        self._max_faces, self._min_face_px, self._ignore = max_faces, min_face_px, ignore
        self.reset()

    def reset(self) -> None:
        """Start on another recording."""
        self._numbers, self._room = itertools.count(1), self._max_faces
        self._tracks: dict[int, _Track] = {}
        self._visible: list[int] = []
        self._searched_at_s = self._checked_at_s = -math.inf
        self._empty_scene: Pixels | None = None

    @property
    def remembered(self) -> set[int]:
        """The tracks that are in view, or may yet return."""
        return set(self._tracks)

    def step(
        self,
        frame: Pixels,
        t: float,
        thorough: bool = False,
        busy: bool = False,
        portraits: int = 0,
    ) -> dict[int, Mesh]:
        """The faces in this frame by track number, largest first.

        In a `busy` frame, a search that can wait does. `portraits` take no room from people.
        """
        self._room = self._max_faces + min(portraits, self._max_faces)
        self._tracks = {
            number: track
            for number, track in self._tracks.items()
            if number in self._visible or t - track.seen_at_s <= REMEMBER_S
        }
        meshes: dict[int, Mesh] = {}
        for number in sorted(self._visible):  # oldest first: it wins if two slide together
            if mesh := self._fit_unclaimed(frame, self._tracks[number].region, meshes):
                meshes[number] = mesh
        if len(meshes) < len(self._visible) or self._search_is_due(frame, t, meshes, busy):
            regions = [r for r in self.detect(frame, thorough) if not self._in_a_zone(r, frame)]
            self._take_in(regions, frame, t, meshes)
            self._empty_scene = None if meshes or regions else thumbnail(frame)
        for number, mesh in meshes.items():
            self._tracks[number].region, self._tracks[number].seen_at_s = mesh.region, t
        self._visible = sorted(meshes, key=lambda number: -meshes[number].region.side)
        del self._visible[self._room :]
        return {number: meshes[number] for number in self._visible}

    def _search_is_due(self, frame: Pixels, t: float, meshes: dict[int, Mesh], busy: bool) -> bool:
        missed = any(
            n not in meshes and t - k.seen_at_s <= MISSED_S for n, k in self._tracks.items()
        )
        wait_s = SEARCH_AMONG_FACES_EVERY_S if meshes and not missed else SEARCH_EVERY_S
        if t - self._checked_at_s < wait_s - 1e-3 or (busy and meshes):
            return False
        self._checked_at_s = t
        return (
            self._empty_scene is None
            or t - self._searched_at_s >= SEARCH_AN_UNCHANGED_SCENE_EVERY_S
            or differ(self._empty_scene, thumbnail(frame))
        )

    def _in_a_zone(self, region: Region, frame: Pixels) -> bool:
        x, y = region.x / frame.shape[1], region.y / frame.shape[0]
        return any(
            0 <= x - left <= wide and 0 <= y - top <= high for left, top, wide, high in self._ignore
        )

    def _fit_unclaimed(self, frame: Pixels, near: Region, meshes: dict[int, Mesh]) -> Mesh | None:
        mesh = self.fit_mesh(frame, near)
        if mesh is None or self._in_a_zone(mesh.region, frame):
            return None
        if min(mesh.box_within(frame.shape[1], frame.shape[0])[2:]) < max(self._min_face_px, 1):
            return None
        claimed = {number: other.region for number, other in meshes.items()}
        return mesh if _nearest(mesh.region, claimed, SAME_FACE_MISMATCH) is None else None

    def _take_in(
        self, regions: list[Region], frame: Pixels, t: float, meshes: dict[int, Mesh]
    ) -> None:
        """Add new and returning faces to `meshes`, and remove those that are no longer faces."""
        self._searched_at_s = self._checked_at_s = t
        for region in regions:
            followed = {number: mesh.region for number, mesh in meshes.items()}
            number = _nearest(region, followed, SAME_FACE_MISMATCH)
            wanted = number is None and self._has_room_for(region, followed)
            if wanted and (mesh := self._fit_unclaimed(frame, region, meshes)):
                number = self._number_for(mesh.region, t, meshes)
                meshes[number] = mesh
            if number is not None:
                self._tracks[number].detected_at_s = t
        for number in list(meshes):
            if t - self._tracks[number].detected_at_s > CONFIRM_WITHIN_S:
                del meshes[number]

    def _has_room_for(self, region: Region, followed: dict[int, Region]) -> bool:
        # When full, only a clearly larger face takes a place, or two alike would swap for ever.
        return len(followed) < self._room or region.side > MARGIN_TO_REPLACE * min(
            other.side for other in followed.values()
        )

    def _number_for(self, region: Region, t: float, meshes: dict[int, Mesh]) -> int:
        missing = {n: track.region for n, track in self._tracks.items() if n not in meshes}
        number = _nearest(region, missing, RETURN_MISMATCH)
        if number is None:
            number = next(self._numbers)
            self._tracks[number] = _Track(region, t, t)
        return number


def _nearest(region: Region, others: dict[int, Region], within: float) -> int | None:
    number = min(others, key=lambda n: region.mismatch(others[n]), default=None)
    return number if number is not None and region.mismatch(others[number]) <= within else None

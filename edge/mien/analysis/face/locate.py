"""Decides whether a face is really there, and which way up, by asking both face models.

The mesh model fits a face upside down, or a pattern, with a little confidence, and a face in
profile or behind a mask with none. The detector, given a close-up, makes other mistakes.
"""

import math
from dataclasses import replace

from mien.analysis.face.detect import Detection, Detector
from mien.analysis.face.mesh import Mesh, MeshFitter
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.imaging.region import QUARTER_TURN_RAD, Region
from mien.common.arrays import Pixels

# A face that is not upright must be this much more present, since most faces are.
TURNED_HANDICAP = 8.0
# A face that is in profile or covered may be as little present as this, if the detector is sure of
# it. To begin a tracklet in video, where there will be other chances, it must be very sure.
LEAST_PRESENCE = -9.0
SURE_LOGIT = 0.6
VERY_SURE_LOGIT = 1.0
# In sides of the face's region: the size at which the detector is surest.
CLOSE_UP_SIDE = 4.5
CLOSE_UP_MISMATCH = 0.5


class FaceLocator:
    """With `doubtful`, it also gives meshes of faces that are there, but whose points are wrong."""

    def __init__(self, models: FaceModels = BUILT_IN_MODELS, *, doubtful: bool) -> None:
        self.detect = Detector(models)
        self.fit_mesh = MeshFitter(models)
        self._keeps_doubtful = doubtful

    def acquire(self, frame: Pixels, detection: Detection, *, persist: bool) -> Mesh | None:
        """The face that the detector proposes. With `persist`, a faint hint is followed up too."""
        near = detection.region
        mesh = self._fit(frame, near)
        if mesh and mesh.is_clear:
            return mesh
        if detection.is_faint and not persist:
            return None
        mesh = self._right_way_up(frame, near, mesh)
        if mesh and not detection.is_faint:
            return mesh
        mesh = self._verify(frame, near, mesh, SURE_LOGIT if persist else VERY_SURE_LOGIT)
        return mesh if mesh and (_is_upright(mesh) or _plausibility(mesh) >= 0) else None

    def recover(self, frame: Pixels, near: Region) -> Mesh | None:
        """A face that the mesh alone has just lost."""
        return self._verify(frame, near, None, SURE_LOGIT)

    def check(self, frame: Pixels, mesh: Mesh, found_in: Region) -> Mesh | None:
        """A face that is being followed, if it is one, and turned over if it is clearly wrong.

        Some faces, such as masked ones, show better in the view that they were `found_in`.
        """
        best = self._right_way_up(frame, mesh.region, mesh)
        if best and best.is_clear:
            mesh = best
        verified = self._verify(frame, mesh.region, mesh, SURE_LOGIT)
        if verified is None and self._detection_at(mesh.region, frame, found_in):
            return mesh
        return verified

    def _right_way_up(self, frame: Pixels, near: Region, mesh: Mesh | None) -> Mesh | None:
        """The `mesh` that was fitted `near`, or a better one at another quarter turn."""
        for quarter_turns in (1, -1, 2):
            if mesh and mesh.is_clear:
                break
            turned = replace(near, angle_rad=near.angle_rad + quarter_turns * QUARTER_TURN_RAD)
            mesh = _likeliest(mesh, self.fit_mesh(frame, turned))
        return mesh if mesh and _plausibility(mesh) >= 0 else None

    def _verify(
        self, frame: Pixels, near: Region, mesh: Mesh | None, sure_logit: float
    ) -> Mesh | None:
        """The `mesh`, or a better one, if the detector sees a face there too."""
        around = (mesh.region if mesh else near).squared_up()
        close_up = replace(around, side=CLOSE_UP_SIDE * around.side)
        detection = self._detection_at(around, frame, close_up)
        if detection is None:
            return None
        if mesh and mesh.is_clear:
            return mesh
        # In profile, the line between the eyes says little about the face's angle.
        squared = replace(detection.region, angle_rad=around.angle_rad)
        mesh = _likeliest(mesh, self._fit(frame, detection.region), self._fit(frame, squared))
        if mesh is None or mesh.region.mismatch(squared) > CLOSE_UP_MISMATCH:
            return None
        if not mesh.is_doubtful:
            return mesh
        is_a_face = self._keeps_doubtful and detection.logit >= sure_logit
        return replace(mesh, region=squared) if is_a_face else None

    def _fit(self, frame: Pixels, near: Region) -> Mesh | None:
        return self.fit_mesh(frame, near, min_presence=LEAST_PRESENCE)

    def _detection_at(self, around: Region, frame: Pixels, view: Region) -> Detection | None:
        for detection in self.detect(frame, view):
            if not detection.is_faint and detection.region.mismatch(around) <= CLOSE_UP_MISMATCH:
                return detection
        return None


def _is_upright(mesh: Mesh) -> bool:
    return math.cos(mesh.region.angle_rad) > 0.5


def _plausibility(mesh: Mesh) -> float:
    return mesh.presence if _is_upright(mesh) else mesh.presence - TURNED_HANDICAP


def _likeliest(*meshes: Mesh | None) -> Mesh | None:
    return max(filter(None, meshes), key=_plausibility, default=None)

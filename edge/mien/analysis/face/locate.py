"""Decides whether a face is really there, and which way up, by asking both face models.

The mesh model fits a face upside down, or a pattern, with a little confidence, and a face in
profile with none. The detector, given a close-up, makes other mistakes.
"""

import math
from dataclasses import replace

from mien.analysis.face.detect import Detection, Detector
from mien.analysis.face.mesh import Mesh, MeshFitter
from mien.analysis.imaging.region import QUARTER_TURN_RAD, Region
from mien.common.arrays import Pixels

# The mesh model's presence is about 20 for a face, and up to 12 for one the wrong way up.
CLEAR_PRESENCE = 12.0
# A face that is not upright must be that much more present, since most faces are.
TURNED_HANDICAP = 4.0
# In profile, a face may be as little present as this, if the detector is that sure of it.
PROFILE_PRESENCE = -9.0
PROFILE_LOGIT = 0.6
# In sides of the face's region: the size at which the detector is surest.
CLOSE_UP_SIDE = 3.0
CLOSE_UP_MISMATCH = 0.5


class FaceLocator:
    """With `profiles`, it also gives doubtful meshes: there is a face, but its points are wrong."""

    def __init__(self, *, profiles: bool) -> None:
        self.detect = Detector()
        self.fit_mesh = MeshFitter()
        self._profiles = profiles

    def acquire(self, frame: Pixels, detection: Detection, *, persist: bool) -> Mesh | None:
        """The face that the detector proposes. Unless told to `persist`, a faint one has one try."""
        near = detection.region
        mesh = self._fit(frame, near)
        if mesh and mesh.presence >= CLEAR_PRESENCE:
            return mesh
        if detection.is_faint and not persist:
            return None
        return self.verify(frame, near, self.right_way_up(frame, near, mesh))

    def right_way_up(self, frame: Pixels, near: Region, mesh: Mesh | None) -> Mesh | None:
        """The `mesh` that was fitted `near`, or a better one at another quarter turn."""
        for quarter_turns in (1, -1, 2):
            if mesh and mesh.presence >= CLEAR_PRESENCE:
                break
            turned = replace(near, angle_rad=near.angle_rad + quarter_turns * QUARTER_TURN_RAD)
            mesh = _likeliest(mesh, self.fit_mesh(frame, turned))
        return mesh if mesh and _plausibility(mesh) >= 0 else None

    def verify(self, frame: Pixels, near: Region, mesh: Mesh | None) -> Mesh | None:
        """The `mesh`, or a better one, if the detector sees a face there too."""
        around = (mesh.region if mesh else near).squared_up()
        detection = self._close_up(frame, around)
        if detection is None:
            return None
        if mesh and mesh.presence >= CLEAR_PRESENCE:
            return mesh
        # In profile, the line between the eyes says little about the face's angle.
        squared = replace(detection.region, angle_rad=around.angle_rad)
        mesh = _likeliest(mesh, self._fit(frame, detection.region), self._fit(frame, squared))
        if mesh is None or mesh.region.mismatch(squared) > CLOSE_UP_MISMATCH:
            return None
        if not mesh.is_doubtful:
            return mesh
        is_profile = self._profiles and detection.logit >= PROFILE_LOGIT
        return replace(mesh, region=squared) if is_profile else None

    def _fit(self, frame: Pixels, near: Region) -> Mesh | None:
        return self.fit_mesh(frame, near, min_presence=PROFILE_PRESENCE)

    def _close_up(self, frame: Pixels, around: Region) -> Detection | None:
        for detection in self.detect(frame, replace(around, side=CLOSE_UP_SIDE * around.side)):
            if not detection.is_faint and detection.region.mismatch(around) <= CLOSE_UP_MISMATCH:
                return detection
        return None


def _plausibility(mesh: Mesh) -> float:
    is_upright = math.cos(mesh.region.angle_rad) > 0.5
    return mesh.presence if is_upright else mesh.presence - TURNED_HANDICAP


def _likeliest(*meshes: Mesh | None) -> Mesh | None:
    return max(filter(None, meshes), key=_plausibility, default=None)

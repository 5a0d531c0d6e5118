"""Decides whether a face is really there, and which way up, by asking both face models.

The mesh model fits a face upside down, or a pattern, with a little confidence, and a face in
profile or behind a mask with none. The detector, given a close-up, makes other mistakes. The gap
between two heads can fool both, so what the detector sees of one face is no evidence for another.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from mien.analysis.face.detect import MIN_LOGIT, SURE_LOGIT, Detection, Detector
from mien.analysis.face.mesh import CLEAR_PRESENCE, Mesh, MeshFitter, face_size_px
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.imaging.region import QUARTER_TURN_RAD, Region
from mien.common.arrays import Pixels

# A face that is not upright must be this much more present, since most faces are.
TURNED_HANDICAP = 8.0
# A face that is in profile or covered may be as little present as this.
LEAST_PRESENCE = -12.0
# Each close-up's side, in sides of the face's region, and whether it is mirrored. The detector
# likes a pattern in one view, but a face in most. Masks show best from near, profiles from afar.
CLOSE_UPS = ((3.2, False), (2.2, True), (4.5, True))
CLOSE_UP_MISMATCH = 0.5
# No more are needed after a sure one, or after so many that show nothing.
MOST_EMPTY_CLOSE_UPS = 2
# The evidence for a face is its close-ups' mean logit, plus this share of its presence.
PRESENCE_WEIGHT = 0.05
MOST_PRESENCE_COUNTED = 5.0
ENOUGH_EVIDENCE = -0.25
# To begin a tracklet in video, where a pattern has many chances and so has a face.
AMPLE_EVIDENCE = 0.15
# A mesh whose centre is within so many faces of another's may have borrowed from that head.
BESIDE_FACES = 1.1


class Scene(NamedTuple):
    """A frame, and the faces that are known in it, besides the one in question."""

    frame: Pixels
    others: Sequence[Region] = ()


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
        needed = ENOUGH_EVIDENCE if persist else AMPLE_EVIDENCE
        mesh = self._verify(Scene(frame), near, mesh, needed)
        return mesh if mesh and (_is_upright(mesh) or _plausibility(mesh) >= 0) else None

    def is_gap(self, scene: Scene, mesh: Mesh) -> bool:
        """Whether a mesh, however clear, lies on the side of another head and the gap beside it."""
        if not any(_is_beside(mesh.region, other) for other in scene.others):
            return False
        detection, _ = self._look_closely(scene, mesh.region.squared_up())
        return detection is None

    def recover(self, scene: Scene, near: Region) -> Mesh | None:
        """A face that the mesh alone has just lost."""
        return self._verify(scene, near, None, ENOUGH_EVIDENCE)

    def check(self, scene: Scene, mesh: Mesh, found_in: Region) -> Mesh | None:
        """A face that is being followed, if it is one, and turned over if it is clearly wrong.

        Some faces, such as masked ones, show better in the view that they were `found_in`.
        """
        best = self._right_way_up(scene.frame, mesh.region, mesh)
        if best and best.is_clear:
            mesh = best
        verified = self._verify(scene, mesh.region, mesh, ENOUGH_EVIDENCE)
        if verified:
            return verified
        detection = self._detection_at(mesh.region, scene, found_in)
        return mesh if detection and not detection.is_faint else None

    def _right_way_up(self, frame: Pixels, near: Region, mesh: Mesh | None) -> Mesh | None:
        """The `mesh` that was fitted `near`, or a better one at another quarter turn."""
        for quarter_turns in (1, -1, 2):
            if mesh and _plausibility(mesh) >= CLEAR_PRESENCE:
                break
            turned = replace(near, angle_rad=near.angle_rad + quarter_turns * QUARTER_TURN_RAD)
            mesh = _likeliest(mesh, self.fit_mesh(frame, turned))
        return mesh if mesh and _plausibility(mesh) >= 0 else None

    def _verify(self, scene: Scene, near: Region, mesh: Mesh | None, needed: float) -> Mesh | None:
        """The `mesh`, or a better one, if the evidence for a face there is as much as `needed`."""
        around = (mesh.region if mesh else near).squared_up()
        detection, mean_logit = self._look_closely(scene, around)
        if detection is None or _evidence(mean_logit, MOST_PRESENCE_COUNTED) < needed:
            return None
        if mesh and mesh.is_clear:
            return mesh
        # In profile, the line between the eyes says little about the face's angle.
        squared = replace(detection.region, angle_rad=around.angle_rad)
        for region in (detection.region, squared):
            if not (mesh and mesh.is_clear):
                mesh = _likeliest(mesh, self._fit(scene.frame, region))
        if mesh is None or mesh.region.mismatch(squared) > CLOSE_UP_MISMATCH:
            return None
        if _evidence(mean_logit, mesh.presence) < needed:
            return None
        if not mesh.is_doubtful:
            return mesh
        return replace(mesh, region=squared) if self._keeps_doubtful else None

    def _look_closely(self, scene: Scene, around: Region) -> tuple[Detection | None, float]:
        """The surest detection in the close-ups, and their mean logit."""
        detections = []
        logits = []
        for sides, mirrored in CLOSE_UPS:
            close_up = replace(around, side=sides * around.side, mirrored=mirrored)
            detection = self._detection_at(around, scene, close_up)
            detections.append(detection)
            logits.append(detection.logit if detection else MIN_LOGIT)
            if logits[-1] >= SURE_LOGIT or detections.count(None) >= MOST_EMPTY_CLOSE_UPS:
                break
        surest = detections[logits.index(max(logits))]
        return surest, fmean(logits)

    def _fit(self, frame: Pixels, near: Region) -> Mesh | None:
        return self.fit_mesh(frame, near, min_presence=LEAST_PRESENCE)

    def _detection_at(self, around: Region, scene: Scene, view: Region) -> Detection | None:
        for detection in self.detect(scene.frame, view):
            nearest = min([around, *scene.others], key=detection.region.mismatch)
            if nearest is around and detection.region.mismatch(around) <= CLOSE_UP_MISMATCH:
                return detection
        return None


def _evidence(mean_logit: float, presence: float) -> float:
    return mean_logit + PRESENCE_WEIGHT * min(presence, MOST_PRESENCE_COUNTED)


def _is_beside(region: Region, face: Region) -> bool:
    return region.distance_px(face) < BESIDE_FACES * face_size_px(face)


def _is_upright(mesh: Mesh) -> bool:
    return math.cos(mesh.region.angle_rad) > 0.5


def _plausibility(mesh: Mesh) -> float:
    return mesh.presence if _is_upright(mesh) else mesh.presence - TURNED_HANDICAP


def _likeliest(*meshes: Mesh | None) -> Mesh | None:
    return max(filter(None, meshes), key=_plausibility, default=None)

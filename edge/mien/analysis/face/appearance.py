"""Describes how a tracked face has lately looked, to tell its return from a newcomer's arrival.

This recognizes nobody: it holds for one camera and one light, and is dropped with the track.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from mien.analysis.face.mesh import LEFT_EYE_OUTER, RIGHT_EYE_OUTER, Mesh, face_size_px
from mien.analysis.imaging.region import Region
from mien.analysis.imaging.sift import SiftGrid
from mien.analysis.records.head import Head
from mien.common.arrays import Floats, Pixels, unit_length

MIN_EDGE_SIMILARITY = 0.9
MAX_COLOUR_DISTANCE = 1.25
# Seen from further apart than this, one face differs from itself as much as from another.
COMPARABLE_DEG = 10.0
GALLERY_SIZE = 40
KEEP_EVERY_S = 0.75

# A patch around the eyes, and its parts.
_PATCH_FACES = 1.5
_PATCH_PX = 66
_FACE = np.s_[9:57, 9:57]
_FACE_AND_HAIR = np.s_[3:55:2, 14:52:2]
_GRID = SiftGrid(size_px=48, step_px=8, cells_px=[4])

_SRGB = np.arange(256) / 255
_LINEAR = np.where(_SRGB > 0.04045, ((_SRGB + 0.055) / 1.055) ** 2.4, _SRGB / 12.92)
# Relative to D65's white.
_BGR_TO_XYZ = np.array(
    [[0.1898, 0.0722, 0.8728], [0.3762, 0.7152, 0.1095], [0.434, 0.2126, 0.0177]]
)
_TO_LAB = np.array([[0, 500, 0], [116 * 2.55, -500, 200], [0, 0, -200]])
_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7])
_LAB_WEIGHTS = np.array([0.4, 1, 1]) / math.sqrt(3 * len(_QUANTILES))


@dataclass(frozen=True, eq=False)
class Appearance:
    edges: Floats
    colours: Floats
    head: Head

    def is_like(self, other: "Appearance") -> bool:
        """Either will do: edges outlast a change of light, and colours a grimace."""
        if self.edges @ other.edges >= MIN_EDGE_SIMILARITY:
            return True
        return math.dist(self.colours, other.colours) <= MAX_COLOUR_DISTANCE


def appearance_of(frame: Pixels, mesh: Mesh, head: Head) -> Appearance:
    x, y, _ = (mesh.points[LEFT_EYE_OUTER] + mesh.points[RIGHT_EYE_OUTER]) / 2
    region = Region(x, y, _PATCH_FACES * face_size_px(mesh.region), mesh.region.angle_rad)
    patch = region.cut(frame, _PATCH_PX, max_oversampling=2)
    return Appearance(_edges_of(patch[_FACE]), _colours_of(patch[_FACE_AND_HAIR]), head)


def _edges_of(patch: Pixels) -> Floats:
    """Dense RootSIFT, centred and of unit length, so that a dot product is a correlation."""
    edges = np.sqrt(_GRID.describe(patch)).ravel()
    return unit_length(edges - edges.mean())


def _colours_of(patch: Pixels) -> Floats:
    """A few quantiles of each CIELAB channel, with lightness counting least."""
    ranked = np.sort(_lab(patch.reshape(-1, 3)), axis=0)
    quantiles = ranked[(_QUANTILES * len(ranked)).astype(int)]
    return np.asarray(quantiles * _LAB_WEIGHTS).ravel()


def _lab(bgr: Pixels) -> Floats:
    """CIELAB on OpenCV's 8-bit scale, without the 4 MB of tables that its conversion builds."""
    xyz = _LINEAR.take(bgr) @ _BGR_TO_XYZ
    compressed = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.asarray(np.rint(compressed @ _TO_LAB + (-16 * 2.55, 128, 128)))


def _apart_deg(head: Head, other: Head) -> float:
    """The patch undoes a roll, but hair and shadows still move with it."""
    return math.hypot(head.yaw - other.yaw, head.pitch - other.pitch, (head.roll - other.roll) / 2)


class Gallery:
    """One person's recent appearances."""

    def __init__(self) -> None:
        self._kept: deque[Appearance] = deque(maxlen=GALLERY_SIZE)
        self._kept_at_s = -math.inf

    @property
    def is_empty(self) -> bool:
        return not self._kept

    def add(self, appearance: Appearance, t: float) -> None:
        """The newest is always there; older ones are thinned."""
        if t - self._kept_at_s < KEEP_EVERY_S and len(self._kept) > 1:
            self._kept.pop()
        else:
            self._kept_at_s = t
        self._kept.append(appearance)

    def matches(self, appearance: Appearance) -> bool:
        return any(appearance.is_like(kept) for kept in reversed(self._kept))

    def has_pose_of(self, appearance: Appearance) -> bool:
        return any(_apart_deg(appearance.head, kept.head) <= COMPARABLE_DEG for kept in self._kept)

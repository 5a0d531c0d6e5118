"""The faces in a user's photos and clips, each cut out upright and at one size."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from mien.analysis.face.align import MAX_OVERSAMPLING
from mien.analysis.face.mesh import Mesh, MeshFitter, face_size_px
from mien.analysis.face.pose import angles_rad
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.region import Region
from mien.common.arrays import Pixels
from mien_export.datasets.fairface import with_border
from mien_export.datasets.listing import Listed, spaced_frames

PORTRAIT_PX = 256
# A portrait's side, in those of the square that the mesh model looks at.
PORTRAIT_MARGIN = 1.25
# A smaller face would be enlarged, and the quality network would learn that blur is sharp.
MIN_FACE_PX = 64
MAX_YAW_DEG = 50
FRONTAL_DEG = 20
# A portrait takes 200 kB.
MOST_PORTRAITS = 5000
FEWEST_FRAMES_A_CLIP = 4
MOST_FRAMES_A_CLIP = 120
_WHOLE = Region(PORTRAIT_PX / 2, PORTRAIT_PX / 2, PORTRAIT_PX / PORTRAIT_MARGIN)


@dataclass(frozen=True, eq=False)
class Portrait:
    pixels_bgr: Pixels
    mesh: Mesh

    @property
    def is_frontal(self) -> bool:
        yaw_rad, pitch_rad, _ = angles_rad(self.mesh.points)
        return max(abs(yaw_rad), abs(pitch_rad)) < math.radians(FRONTAL_DEG)


@dataclass(frozen=True, eq=False)
class Sitting:
    """The portraits from one file, which is taken to show one person."""

    label: int
    portraits: list[Portrait]

    @property
    def frontal(self) -> list[Portrait]:
        return [portrait for portrait in self.portraits if portrait.is_frontal]


class _Reader:
    def __init__(self) -> None:
        self._tracker = Tracker(max_faces=1)
        self._fit_mesh = MeshFitter()

    def portraits_in(self, file: Listed) -> Iterator[Portrait]:
        self._tracker.reset()
        for frame in spaced_frames(file.path):
            picture = with_border(file.path) if frame.is_photo else frame.pixels_bgr
            for mesh in self._tracker.step(picture, frame.t, thorough=frame.is_photo).values():
                portrait = self._portrait(picture, mesh)
                if portrait:
                    yield portrait

    def _portrait(self, picture: Pixels, mesh: Mesh) -> Portrait | None:
        yaw_rad, _, _ = angles_rad(mesh.points)
        if face_size_px(mesh.region) < MIN_FACE_PX or abs(np.degrees(yaw_rad)) > MAX_YAW_DEG:
            return None
        square = replace(mesh.region, side=PORTRAIT_MARGIN * mesh.region.side)
        pixels = square.cut(picture, PORTRAIT_PX, MAX_OVERSAMPLING)
        refitted = self._fit_mesh(pixels, _WHOLE)
        return Portrait(pixels, refitted) if refitted else None


def read_sittings(files: Sequence[Listed]) -> list[Sitting]:
    """Of the first files, until there are enough. Files with no usable face give none."""
    reader = _Reader()
    frames_a_clip = MOST_PORTRAITS // len(files)
    frames_a_clip = min(max(frames_a_clip, FEWEST_FRAMES_A_CLIP), MOST_FRAMES_A_CLIP)
    sittings = []
    count = 0
    for file in tqdm(files, "reading portraits", leave=False, disable=None):
        portraits = list(itertools.islice(reader.portraits_in(file), frames_a_clip))
        if portraits:
            sittings.append(Sitting(file.label, portraits))
        count += len(portraits)
        if count >= MOST_PORTRAITS:
            break
    return sittings

"""The faces that the quality network learns from, aligned as the device aligns them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from mien.analysis.face.align import MAX_OVERSAMPLING, crop_region
from mien.analysis.face.mesh import Mesh, MeshFitter
from mien.analysis.face.pose import angles_rad
from mien.analysis.imaging.crop import FER_PX
from mien.analysis.imaging.region import Region
from mien.capture.files import read_frames
from mien.common.arrays import Pixels
from mien_export.assets.actors import middle_of, training_clips
from mien_export.common.cache import stage_path
from mien_export.datasets.fairface import read_fairface
from mien_export.datasets.fer import PICTURES, read_fer2013

# A patch is a crop with a border, so that it can be moved and turned.
PATCH_PX = 64
FER_FACES = 14_000
FRAMES_OF_A_CLIP = slice(1, 14, 4)
# A little past the angle at which the device calls a face turned away.
MAX_YAW_DEG = 50
# Where the mesh model should look for the face.
_IN_FER = Region(24, 26.5, 68)
_IN_FAIRFACE = Region(112, 118, 290)


@dataclass(frozen=True, eq=False)
class Patches:
    """`grey` is (faces, PATCH_PX, PATCH_PX). A name is such as "fer/12" or "fairface/7"."""

    names: list[str]
    grey: Pixels

    def crops_from(self, data_set: str) -> Pixels:
        """Without their borders, and so as the device would cut them."""
        border_px = (PATCH_PX - FER_PX) // 2
        is_wanted = [name.startswith(f"{data_set}/") for name in self.names]
        return self.grey[is_wanted, border_px:-border_px, border_px:-border_px]


@dataclass(frozen=True, eq=False)
class _Picture:
    """A picture with one face, which lies `near` this region."""

    name: str
    pixels_bgr: Pixels
    near: Region


def read_patches(data: Path, cache: Path) -> Patches:
    """From FER's training split, FairFace's odd numbers, and the actors who are not held out."""
    path = stage_path(cache, "quality-patches.npz", PATCH_PX, FER_FACES, MAX_YAW_DEG)
    if not path.exists():
        found = dict(_aligned(_pictures(data)))
        np.savez(path, names=list(found), grey=list(found.values()))
    with np.load(path) as stored:
        return Patches(stored["names"].tolist(), stored["grey"])


def _pictures(data: Path) -> Iterator[_Picture]:
    fer = read_fer2013(next((data / "fer").glob(f"{PICTURES}*")))
    for row, crop in enumerate(fer.train.crops[:FER_FACES]):
        picture = np.asarray(cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR), np.uint8)
        yield _Picture(f"fer/{row}", picture, _IN_FER)

    for photo in read_fairface(data):
        if photo.is_for_training:
            picture = next(read_frames(photo.path)).pixels_bgr
            yield _Picture(f"fairface/{photo.path.stem}", picture, _IN_FAIRFACE)

    for clip in training_clips(data / "ravdess")[::2]:
        for frame in list(read_frames(clip.path))[FRAMES_OF_A_CLIP]:
            name = f"ravdess/{clip.path.stem}/{frame.index}"
            yield _Picture(name, frame.pixels_bgr, middle_of(frame))


def _aligned(pictures: Iterable[_Picture]) -> Iterator[tuple[str, Pixels]]:
    """Those in which the mesh finds a face that is turned to the camera."""
    fit_mesh = MeshFitter()
    for picture in pictures:
        mesh = fit_mesh(picture.pixels_bgr, picture.near)
        if mesh is None:
            continue
        yaw_rad, _, _ = angles_rad(mesh.points)
        if abs(np.degrees(yaw_rad)) > MAX_YAW_DEG:
            continue
        yield picture.name, patch_of(picture.pixels_bgr, mesh)


def patch_of(pixels_bgr: Pixels, mesh: Mesh) -> Pixels:
    crop = crop_region(mesh)
    patch = replace(crop, side=crop.side * PATCH_PX / FER_PX)
    return patch.cut_grey(pixels_bgr, PATCH_PX, MAX_OVERSAMPLING)

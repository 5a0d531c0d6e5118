"""The RAVDESS actors that shipped files may be made from, and the mesh in each of their frames."""

from collections.abc import Iterator
from pathlib import Path

from mien.analysis.face.mesh import Mesh, MeshFitter
from mien.analysis.imaging.region import Region
from mien.capture.files import read_frames
from mien.capture.frame import Frame
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, Clip, read_ravdess

# The square in which the mesh model looks for an actor, as a share of the picture's height.
_VIEW_SHARE = 0.9


def training_clips(ravdess: Path) -> list[Clip]:
    return [clip for clip in read_ravdess(ravdess) if clip.actor not in HELD_OUT_ACTORS]


def middle_of(frame: Frame) -> Region:
    """Where the actor's face is, near enough for the mesh."""
    height_px, width_px = frame.pixels_bgr.shape[:2]
    return Region(width_px / 2, height_px / 2, _VIEW_SHARE * height_px)


def meshes_in(clip: Clip, fit_mesh: MeshFitter) -> Iterator[tuple[Frame, Mesh]]:
    mesh = None
    for frame in read_frames(clip.path):
        mesh = fit_mesh(frame.pixels_bgr, mesh.region if mesh else middle_of(frame))
        if mesh:
            yield frame, mesh

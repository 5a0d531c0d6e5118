"""Follows a face from a tick through the frames before the next one. No alert depends on these."""

from mien.analysis.face.locate import FaceLocator, Scene
from mien.analysis.face.mesh import Mesh, has_settled
from mien.common.arrays import Pixels


class FaceBetweenTicks:
    """It begins with a tick's `mesh`.

    The next tick will frame the face as that mesh does. This keeps the same framing for as long as
    it fits, since the points would otherwise twitch four times a second.
    """

    def __init__(self, locator: FaceLocator, mesh: Mesh) -> None:
        self._locator = locator
        self._mesh = mesh
        self._framing = mesh.region

    def follow(self, frame: Pixels) -> Mesh | None:
        if self._mesh.is_doubtful:  # which takes the detector to follow, so it waits for a tick
            return self._mesh
        mesh = self._locator.fit_mesh(frame, self._framing)
        mesh = mesh or self._locator.recover(Scene(frame), self._mesh.region)
        if mesh is None:
            return None
        self._mesh = mesh
        if not has_settled(mesh.region, self._framing):
            self._framing = mesh.region
        return mesh

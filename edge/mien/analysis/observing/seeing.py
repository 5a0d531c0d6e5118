"""Finding, following and measuring the faces in a frame. No bundle is involved."""

from mien.analysis.face.observer import Observer, Sighting
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.records.frames import SeenFace, SeenFrame
from mien.analysis.settings import Analysis
from mien.common.arrays import Pixels


class Seer:
    def __init__(self, crop_format: CropFormat, analysis: Analysis) -> None:
        tracker = Tracker(analysis.max_faces, analysis.min_face_px, analysis.ignore)
        self.faces = Observer(tracker, crop_format)

    def see(self, frame_bgr: Pixels, t: float, *, thorough: bool = False) -> SeenFrame:
        sightings = self.faces.step(frame_bgr, t, thorough=thorough)
        height_px, width_px = frame_bgr.shape[:2]
        return SeenFrame(
            t=t,
            size=(width_px, height_px),
            faces=tuple(_as_record(sighting) for sighting in sightings),
            remembered=frozenset(self.faces.remembered),
        )


def _as_record(sighting: Sighting) -> SeenFace:
    return SeenFace(
        track=sighting.track,
        box=sighting.face.box,
        head=sighting.face.head,
        crop=sighting.face.crop,
        gesture=sighting.gesture,
        unreadable=sighting.face.unreadable,
        states=sighting.states,
        steady_head=sighting.steady_head,
        settled=sighting.settled,
    )

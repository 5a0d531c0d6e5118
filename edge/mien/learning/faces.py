"""The faces in a user's pictures and videos, ready to be learnt."""

import math
from collections import defaultdict
from contextlib import closing

from mien.analysis.choice import FaceChoice, Side
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.frames import Reading
from mien.analysis.records.observation import tick_number
from mien.analysis.records.results import Result
from mien.capture.files import read_frames
from mien.capture.frame import Frame
from mien.common.errors import MienError
from mien.common.limits import MAX_EXAMPLES


class FaceCollector:
    """With `cropped`, each picture is one face. Without a `side`, it must show one person."""

    def __init__(self, pipeline: Pipeline, side: Side | None, *, cropped: bool) -> None:
        self._pipeline = pipeline
        self._side = side
        self._cropped = cropped

    def faces_in(self, path: str) -> list[Reading]:
        """One for a photo, and four a second for a video."""
        self._pipeline.close()
        choice = FaceChoice(self._side or "largest")
        by_track: dict[int, list[Reading]] = defaultdict(list)
        count = 0
        with closing(read_frames(path, wanted=_Ticks().wants)) as frames:
            for frame in frames:
                result = self._analyse(frame)
                people = sum(face.is_person for face in result.faces)
                if people > 1 and self._side is None:
                    raise MienError(
                        f"{path}: shows several people; add --face largest, left or right"
                    )
                choice.see(result.measured())
                for track, reading in self._pipeline.readings.items():
                    by_track[track].append(reading)
                    count += 1
                if count > MAX_EXAMPLES:
                    raise MienError(
                        f"{path}: holds more than {MAX_EXAMPLES} faces; use a shorter clip"
                    )
        faces = [reading for track in sorted(choice.tracks()) for reading in by_track[track]]
        if not faces:
            raise MienError(
                f"{path}: no readable face; it must be near, lit and turned to the camera"
            )
        return faces

    def _analyse(self, frame: Frame) -> Result:
        if self._cropped:
            return self._pipeline.read_crop(frame.pixels_bgr)
        if frame.is_photo:
            self._pipeline.close()  # a TIFF's pages are separate photos
        return self._pipeline.step(frame.pixels_bgr, frame.t, thorough=frame.is_photo)


class _Ticks:
    """Wants the first frame of each quarter of a second."""

    def __init__(self) -> None:
        self._last_tick = math.nan

    def wants(self, t: float) -> bool:
        is_first = tick_number(t) != self._last_tick
        self._last_tick = tick_number(t)
        return is_first

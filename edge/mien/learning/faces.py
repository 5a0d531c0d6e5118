"""The faces in a user's pictures and videos, ready to be learnt."""

import math
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing

from mien.analysis.anxiety.resting import RestingFaces
from mien.analysis.choice import FaceChoice, Side, choose_in_photo
from mien.analysis.owners import SHORTEST_REST_S, RestingFace
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.frames import Reading
from mien.analysis.records.observation import tick_number
from mien.analysis.records.results import Result
from mien.capture.files import read_frames
from mien.capture.frame import Frame
from mien.common.errors import MienError
from mien.common.limits import MAX_EXAMPLES

# A minute says all that there is to say of a face at rest.
LONGEST_REST_S = 60.0


class FaceCollector:
    """With `cropped`, each picture is one face. Without a `side`, it must show one person."""

    def __init__(self, pipeline: Pipeline, side: Side | None, *, cropped: bool) -> None:
        self._pipeline = pipeline
        self._side = side
        self._chosen_side: Side = side or "largest"
        self._cropped = cropped

    def faces_in(self, path: str) -> list[Reading]:
        """One for a photo, or for each page of one, and four a second for a video."""
        choice = FaceChoice(self._chosen_side)
        by_track: dict[int, list[Reading]] = defaultdict(list)
        faces: list[Reading] = []
        with self._reading(path) as frames:
            for frame in frames:
                result = self._analyse(frame)
                self._refuse_several(len(result.people), path)
                if frame.is_photo:
                    faces += self._chosen_in_photo(result)
                else:
                    choice.see(result.measured())
                    for track, reading in self._pipeline.readings.items():
                        by_track[track].append(reading)
                _refuse_too_many(len(faces) + sum(map(len, by_track.values())), path)
        self._refuse_several(choice.staying_people, path)
        faces += [reading for track in sorted(choice.tracks()) for reading in by_track[track]]
        if not faces:
            raise MienError(
                f"{path}: no readable face; it must be near, lit and turned to the camera"
            )
        return faces

    def resting_face_in(self, path: str) -> RestingFace:
        """The mean over a video, or over its first minute."""
        choice = FaceChoice(self._chosen_side)
        resting = RestingFaces()
        with self._reading(path) as frames:
            for frame in frames:
                if frame.is_photo or frame.t > LONGEST_REST_S:
                    break
                observed = self._pipeline.observe(frame.pixels_bgr, frame.t)
                result = self._pipeline.judge.step(observed)
                self._refuse_several(len(result.people), path)
                choice.see(result.measured())
                resting.add(observed)
        self._refuse_several(choice.staying_people, path)
        for track in choice.tracks():
            appearance = self._pipeline.owners.appearance_of(track)
            if appearance and resting.duration_s({track}) >= SHORTEST_REST_S:
                return RestingFace(resting.mean({track}), appearance)
        raise MienError(
            f"{path}: want a video that shows a whole face well for {SHORTEST_REST_S:g} seconds"
        )

    def _reading(self, path: str) -> closing[Generator[Frame, None, None]]:
        """Each file starts afresh."""
        self._pipeline.close()
        return closing(read_frames(path, wanted=_Ticks().wants))

    def _chosen_in_photo(self, result: Result) -> list[Reading]:
        readings = self._pipeline.readings
        chosen = choose_in_photo(result.measured(), self._chosen_side)
        return [readings[track] for track in chosen & readings.keys()]

    def _refuse_several(self, people: int, path: str) -> None:
        """Together or in turn."""
        if people > 1 and self._side is None:
            raise MienError(f"{path}: shows several people; add --face largest, left or right")

    def _analyse(self, frame: Frame) -> Result:
        if self._cropped:
            return self._pipeline.read_crop(frame.pixels_bgr)
        if frame.is_photo:
            return self._pipeline.read_photo(frame.pixels_bgr, with_hands=False)
        return self._pipeline.step(frame.pixels_bgr, frame.t)


def _refuse_too_many(faces: int, path: str) -> None:
    if faces > MAX_EXAMPLES:
        raise MienError(f"{path}: holds more than {MAX_EXAMPLES} faces; use a shorter clip")


class _Ticks:
    """Wants the first frame of each quarter of a second."""

    def __init__(self) -> None:
        self._last_tick = math.nan

    def wants(self, t: float) -> bool:
        is_first = tick_number(t) != self._last_tick
        self._last_tick = tick_number(t)
        return is_first

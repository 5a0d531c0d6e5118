"""`--baseline`: a person's resting face, from a span or a video that the user chose."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from mien.analysis.anxiety.resting import RestingFaces
from mien.analysis.choice import FaceChoice, Place, Side
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.frames import ObservedFrame
from mien.analysis.records.result_json import FileLine
from mien.capture.files import read_frames
from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien.common.times import parse_seconds

SHORTEST_BASELINE_S = 5.0
_SPAN = re.compile(r"\s*([\d:.,]+ ?s?)\s*[-\u2013]\s*([\d:.,]+ ?s?)\s*")


@dataclass(frozen=True)
class BaselineSource:
    """A span of each recording, or a whole `file`, in whose path {name} is the recording's."""

    start_s: float = 0.0
    end_s: float = math.inf
    file: str | None = None

    def file_for(self, path: str) -> str:
        if self.file is None:
            return path
        values = {"name": Path(path).stem, "folder": str(Path(path).parent)}
        return re.sub(r"\{(name|folder)\}", lambda found: values[found[1]], self.file)

    def __str__(self) -> str:
        return self.file or f"{self.start_s:g}-{self.end_s:g}"


@dataclass(frozen=True, eq=False)
class ChosenBaseline:
    """The mean sample of the face that was at `place` at `times_s`."""

    source: BaselineSource
    resting: Floats
    place: Place
    times_s: frozenset[float]

    def is_of(self, chosen_lines: Iterable[FileLine]) -> bool:
        """Whether it shows the person who was chosen for the whole recording.

        If they were away for most of the span, it would be the interviewer's face, or that of
        whoever had their seat before them.
        """
        if self.source.file:
            return True
        their_place = Place()
        for line in chosen_lines:
            if line["t"] > self.source.end_s:
                break
            if line["t"] in self.times_s and line["faces"]:
                their_place.add(line["faces"][0]["box"])
        return their_place.count > len(self.times_s) / 2 and their_place.is_near(self.place)


def parse_baseline(text: str) -> BaselineSource:
    span = _SPAN.fullmatch(text)
    if span:
        start_s = parse_seconds(span[1].strip())
        end_s = parse_seconds(span[2].strip())
        if start_s >= end_s:
            raise MienError("--baseline: its end is not after its start")
        return BaselineSource(start_s, end_s)
    file = os.path.expanduser(text)
    if "{" not in file and not Path(file).is_file():
        raise MienError("--baseline: want a span such as 0:10-1:00, or a video that exists")
    return BaselineSource(file=file)


def measure_baseline(
    pipeline: Pipeline, path: str, source: BaselineSource, side: Side
) -> ChosenBaseline:
    """The baseline for the recording at `path`."""
    choice = FaceChoice(side)
    faces = RestingFaces()
    times_by_track: dict[int, set[float]] = defaultdict(set)
    try:
        for observed in _observe(pipeline, source.file_for(path), source):
            measured = pipeline.judge.step(observed).measured()
            choice.see(measured)
            faces.add(observed)
            for face in measured["faces"]:
                times_by_track[face["track"]].add(measured["t"])
    except MienError as error:
        raise MienError(f"{path}: for its baseline, {error}") from error

    readable_s = faces.duration_s(choice.tracks())
    if readable_s < SHORTEST_BASELINE_S:
        raise MienError(
            f"{path}: the baseline {source} shows {readable_s:g} s of a readable face;"
            f" want at least {SHORTEST_BASELINE_S:g} s"
        )
    (track,) = choice.tracks()
    times_s = frozenset(times_by_track[track])
    return ChosenBaseline(source, faces.mean({track}), choice.place_of(track), times_s)


def _observe(pipeline: Pipeline, video: str, source: BaselineSource) -> Iterator[ObservedFrame]:
    def is_wanted(t: float) -> bool:
        return t >= source.start_s and pipeline.needs(t)

    pipeline.close()
    # The recording's own warnings come when it is analysed.
    with closing(read_frames(video, wanted=is_wanted, warn=lambda _: None)) as frames:
        for frame in frames:
            if frame.t > source.end_s or frame.is_photo:
                break
            yield pipeline.observe(frame.pixels_bgr, frame.t)

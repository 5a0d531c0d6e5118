"""A person's resting face, from a span or a video that the user chose."""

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
from mien.study.merges import Merges
from mien.study.spans import refuse_if_past

SHORTEST_BASELINE_S = 5.0
_SPAN = re.compile(r"\s*([\d:.,]+ ?s?)\s*[-\u2013]\s*([\d:.,]+ ?s?)\s*")


@dataclass(frozen=True)
class Baseline:
    """Where a person is at rest. `face` says which they are in that `video`."""

    video: str
    start_s: float
    end_s: float
    face: Side | int

    def __str__(self) -> str:
        return f"{self.start_s:g}-{self.end_s:g}"

    @property
    def place(self) -> str:
        """For a message."""
        is_whole = (self.start_s, self.end_s) == (0, math.inf)
        return self.video if is_whole else f"{self} of {Path(self.video).name}"


@dataclass(frozen=True)
class BaselineOption:
    """A span of each recording, or a whole `file`, in whose path {name} is the recording's."""

    start_s: float = 0.0
    end_s: float = math.inf
    file: str | None = None

    def for_recording(self, path: str, face: Side | int) -> Baseline:
        video = path
        if self.file:
            values = {"name": Path(path).stem, "folder": str(Path(path).parent)}
            video = re.sub(r"\{(name|folder)\}", lambda found: values[found[1]], self.file)
        return Baseline(video, self.start_s, self.end_s, face)

    def __str__(self) -> str:
        return self.file or f"{self.start_s:g}-{self.end_s:g}"


@dataclass(frozen=True, eq=False)
class MeasuredBaseline:
    """The mean `sample` of the face that was at `place` at `times_s`."""

    sample: Floats
    place: Place
    times_s: frozenset[float]

    def is_of(self, chosen_lines: Iterable[FileLine]) -> bool:
        """Whether it shows the person who was chosen for the whole of the same recording.

        If they were away for most of the span, it would be the interviewer's face, or that of
        whoever had their seat before them.
        """
        last_s = max(self.times_s)
        their_place = Place()
        for line in chosen_lines:
            if line["t"] > last_s:
                break
            if line["t"] in self.times_s and line["faces"]:
                their_place.add(line["faces"][0]["box"])
        return their_place.count > len(self.times_s) / 2 and their_place.is_near(self.place)


def parse_baseline(text: str) -> BaselineOption:
    span = _SPAN.fullmatch(text)
    if span:
        start_s = parse_seconds(span[1].strip())
        end_s = parse_seconds(span[2].strip())
        if start_s >= end_s:
            raise MienError("--baseline: its end is not after its start")
        return BaselineOption(start_s, end_s)
    file = os.path.expanduser(text)
    if "{" not in file and not Path(file).is_file():
        raise MienError("--baseline: want a span such as 0:10-1:00, or a video that exists")
    return BaselineOption(file=file)


def measure_baseline(pipeline: Pipeline, baseline: Baseline) -> MeasuredBaseline:
    faces = RestingFaces()
    merges = Merges()
    ticks = []
    for observed in _observe(pipeline, baseline):
        result = pipeline.judge.step(observed)
        faces.add(observed)
        merges.add(result.merged)
        ticks.append(result.measured())

    choice = FaceChoice(baseline.face)
    times_by_track: dict[int, set[float]] = defaultdict(set)
    for measured in ticks:
        merges.renumber(measured)
        choice.see(measured)
        for face in measured["faces"]:
            times_by_track[face["track"]].add(measured["t"])

    tracks = {track for chosen in choice.tracks() for track in merges.all_tracks_of(chosen)}
    readable_s = faces.duration_s(tracks)
    if readable_s < SHORTEST_BASELINE_S:
        raise MienError(
            f"{baseline.place} shows {readable_s:g} s of a readable face;"
            f" want at least {SHORTEST_BASELINE_S:g} s"
        )
    (chosen,) = choice.tracks()
    times_s = frozenset(times_by_track[chosen])
    return MeasuredBaseline(faces.mean(tracks), choice.place_of(chosen), times_s)


def _observe(pipeline: Pipeline, baseline: Baseline) -> Iterator[ObservedFrame]:
    last_t = 0.0

    def is_wanted(t: float) -> bool:
        nonlocal last_t
        last_t = t
        return t >= baseline.start_s and pipeline.needs(t)

    pipeline.close()
    # The recording's own warnings come when it is analysed.
    with closing(read_frames(baseline.video, wanted=is_wanted, warn=lambda _: None)) as frames:
        for frame in frames:
            if frame.t > baseline.end_s or frame.is_photo:
                return
            yield pipeline.observe(frame.pixels_bgr, frame.t)
    try:
        refuse_if_past(baseline.start_s, baseline.end_s, Path(baseline.video), last_t)
    except MienError as error:
        raise MienError(f"the span {error}") from error

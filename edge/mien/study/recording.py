"""One file's way through the pipeline, with a study's frame rate and baseline."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from mien.analysis.pipeline import Pipeline
from mien.analysis.records.events import Event
from mien.analysis.records.observation import ROUNDING_S, tick_number
from mien.analysis.records.result_json import SCHEMA, FileLine
from mien.analysis.records.results import Result
from mien.capture.files import read_frames
from mien.capture.frame import Frame
from mien.capture.source import is_address
from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien.study.baseline import MeasuredBaseline, measure_baseline
from mien.study.doubles import Doubles
from mien.study.merges import Merges
from mien.study.settings import Settings
from mien.study.take import Take

# Takes the share of the file that has been read.
Progress = Callable[[float], None]


class Step(NamedTuple):
    """An analysed frame. One that only alerts needed is not `listed`.

    `wide` has a row of the settings' wide columns for each of the line's faces.
    """

    line: FileLine
    listed: bool
    wide: Floats

    def tracks(self) -> set[int]:
        return {face["track"] for face in self.line["faces"]}

    def only(self, tracks: set[int]) -> "Step":
        faces = self.line["faces"]
        kept = [index for index, face in enumerate(faces) if face["track"] in tracks]
        if len(kept) == len(faces):
            return self
        line = self.line.copy()
        line["faces"] = [faces[index] for index in kept]
        return Step(line, self.listed, self.wide[kept])


class Recording:
    """Analyses a file as its `steps` are taken.

    `events`, `merges` and `warnings` fill up meanwhile. A video is decoded on so many `threads`.
    """

    def __init__(
        self, pipeline: Pipeline, take: Take, settings: Settings, progress: Progress, threads: int
    ) -> None:
        self._pipeline = pipeline
        self.settings = settings
        self._progress = progress
        self._threads = threads
        self._listed_slot: int | None = None
        self._analysed_tick: float | None = None
        self._was_crowded = False
        self._tracks_on_earlier_pages = 0
        self._doubles = Doubles()
        self.take = take
        self.path = take.path
        self.is_photo = False
        self.baseline: MeasuredBaseline | None = None
        self.merges = Merges()
        self.events: list[Event] = []
        self.warnings: list[str] = []

    def steps(self) -> Iterator[Step]:
        """As they come, with every face."""
        if is_address(self.path):
            raise MienError(
                "analyze takes files, not an address; for a stream use `mien run --source`"
            )
        self._begin()
        frames = read_frames(
            self.path, self._threads, wanted=self._is_wanted, warn=self.warnings.append
        )
        with closing(frames):
            for frame in frames:
                yield self._step(frame)
                self._progress(frame.share)
        self._doubles.join(self.merges, self._pipeline.gallery_of)
        self.events += self._pipeline.close()
        if self._was_crowded:
            self.warnings.append(
                f"{self.path}: it shows more faces at once than analysis.max_faces"
                f" ({self.settings.analysis.max_faces}), so the smallest are left out"
            )

    def _begin(self) -> None:
        if self.take.baseline:
            try:
                self.baseline = measure_baseline(self._pipeline, self.take.baseline)
            except MienError as error:
                raise MienError(f"{self.path}: for its baseline, {error}") from error
        self._pipeline.close()
        if self.baseline:
            self._pipeline.judge.resting = self.baseline.sample

    def _is_wanted(self, t: float) -> bool:
        """Every tick is analysed, listed or not: alerts need them, and so do the totals."""
        return tick_number(t) != self._analysed_tick or self._is_listed(t)

    def _is_listed(self, t: float) -> bool:
        return self.settings.fps is None or self._slot(t) != self._listed_slot

    def _slot(self, t: float) -> int:
        """With --fps, the first frame in each slot of time is listed."""
        return math.floor((t + ROUNDING_S) * (self.settings.fps or 0))

    def _step(self, frame: Frame) -> Step:
        self.is_photo = frame.is_photo
        listed = frame.is_photo or self._is_listed(frame.t)
        self._listed_slot = self._slot(frame.t)
        self._analysed_tick = tick_number(frame.t)
        result = self._analyse(frame)
        wide = self.settings.wide_columns.values(result.faces, self._pipeline.readings)
        if frame.is_photo:
            result = self._with_new_tracks(result)
        self.events += result.events
        self.merges.add(result.merged)
        self._was_crowded |= self._pipeline.is_crowded
        line: FileLine = {
            "schema": SCHEMA,
            "source": self.take.source,
            "frame": frame.index,
            **result.measured(),
        }
        if not frame.is_photo:
            self._doubles.see(line)
        return Step(line, listed, wide)

    def _analyse(self, frame: Frame) -> Result:
        if self.settings.cropped:
            return replace(self._pipeline.read_crop(frame.pixels_bgr), t=frame.t)
        if frame.is_photo:
            return self._pipeline.read_photo(frame.pixels_bgr)
        return self._pipeline.step(frame.pixels_bgr, frame.t)

    def _with_new_tracks(self, result: Result) -> Result:
        """No track number is used on two pages."""
        offset = self._tracks_on_earlier_pages
        faces = tuple(replace(face, track=face.track + offset) for face in result.faces)
        self._tracks_on_earlier_pages = max((face.track for face in faces), default=offset)
        return replace(result, faces=faces)

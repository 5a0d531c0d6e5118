"""RAVDESS's clips as observations: in the studio, and again in made-up rooms.

An actor's clips are filmed one after another, as one *take*, so that the face is already being
followed when a clip begins, as it would be in a home.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from tqdm import tqdm

from mien.analysis.anxiety.grid import sample_of
from mien.analysis.expression.features import Features
from mien.analysis.records.frames import ObservedFrame, SeenFrame
from mien.analysis.records.head import Box
from mien.analysis.records.observation import GRID_S, Observation, Obstruction
from mien.common.arrays import Floats, Pixels
from mien_export.common.cache import file_hash
from mien_export.datasets.ravdess import Clip
from mien_export.training.footage.recorder import Recorder, pictures_at_ticks
from mien_export.training.footage.staging import boxes_in, random_staging

STUDIO = 0
TimedObservation = tuple[float, Observation]


@dataclass(frozen=True, eq=False)
class ObservedClip:
    """`room` is STUDIO, or the number of a made-up room. Times count from the clip's start."""

    clip: Clip
    room: int
    observations: list[TimedObservation]

    @cached_property
    def samples(self) -> Floats:
        return np.array([sample_of(observation) for _, observation in self.observations])

    @cached_property
    def obstruction(self) -> Obstruction | None:
        """That of most of its frames."""
        counts = Counter(observation.obstruction for _, observation in self.observations)
        return counts.most_common(1)[0][0]


@dataclass(frozen=True, eq=False)
class Take:
    """One actor in one room. `spans` has each clip's place among the `frames`."""

    room: int
    frames: list[SeenFrame]
    spans: dict[Clip, slice]


def record_takes(clips: Sequence[Clip], rooms: int, recorder: Recorder) -> Iterator[Take]:
    """For each actor, all clips in the studio; then every second one in each of `rooms` rooms."""
    actors = sorted({clip.actor for clip in clips})
    for actor in tqdm(actors, "filming actors", leave=False, disable=None, delay=2):
        filming = _Filming([clip for clip in clips if clip.actor == actor], recorder)
        studio = filming.in_the_studio()
        yield studio
        for room in range(1, rooms + 1):
            yield filming.in_room(room, studio)


def observe_clips(
    clips: Sequence[Clip], features: Features, recorder: Recorder, rooms: int = 0
) -> list[ObservedClip]:
    """Less those in which no face could be read."""
    observed = []
    for take in record_takes(clips, rooms, recorder):
        frames = recorder.observe(take.frames, features)
        for clip, span in take.spans.items():
            observations = _first_faces(frames[span])
            if observations:
                observed.append(ObservedClip(clip, take.room, observations))
    return observed


def _first_faces(frames: list[ObservedFrame]) -> list[TimedObservation]:
    return [
        (index * GRID_S, frame.faces[0].observation)
        for index, frame in enumerate(frames)
        if frame.faces and frame.faces[0].observation
    ]


class _Filming:
    """Of one actor's clips."""

    def __init__(self, clips: list[Clip], recorder: Recorder) -> None:
        self._clips = clips
        self._recorder = recorder
        self._key = [file_hash(clip.path) for clip in clips]
        self._pictures = {clip: pictures_at_ticks(clip.path) for clip in clips}

    def in_the_studio(self) -> Take:
        pictures = itertools.chain.from_iterable(self._pictures.values())
        frames = self._recorder.video((self._key, STUDIO), lambda: pictures)
        return Take(STUDIO, frames, self._spans(self._clips))

    def in_room(self, room: int, studio: Take) -> Take:
        clips = self._clips[room % 2 :: 2]
        boxes = boxes_in(studio.frames)
        boxes_by_clip = {clip: boxes[studio.spans[clip]] for clip in clips}
        key = (self._key, "room", room)
        frames = self._recorder.video(key, lambda: self._staged(room, boxes_by_clip))
        return Take(room, frames, self._spans(clips))

    def _staged(self, room: int, boxes_by_clip: dict[Clip, list[Box | None]]) -> Iterator[Pixels]:
        rng = np.random.default_rng([self._clips[0].actor, room])
        staging = random_staging(room, rng)
        for clip, boxes in boxes_by_clip.items():
            for picture, box in zip(self._pictures[clip], boxes, strict=True):
                yield staging.film(picture, box, rng)

    def _spans(self, clips: list[Clip]) -> dict[Clip, slice]:
        spans = {}
        start = 0
        for clip in clips:
            spans[clip] = slice(start, start + len(self._pictures[clip]))
            start = spans[clip].stop
        return spans

"""Clips as the anxiety code sees them: Observations, and samples on the 4 Hz grid."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mien.analysis.anxiety.grid import Grid
from mien.analysis.expression.features import Features
from mien.analysis.records.observation import Observation
from mien.common.arrays import Floats
from mien_export.datasets.ravdess import Clip
from mien_export.packing.embeddings import features_of
from mien_export.training.camera_faces import measure_clips


@dataclass(frozen=True, eq=False)
class ObservedClip:
    clip: Clip
    observations: list[tuple[float, Observation]]

    @cached_property
    def samples(self) -> Floats:
        grid = Grid()
        return np.array([row for t, seen in self.observations for _, row in grid.add(seen, t)])


def observe_clips(clips: list[Clip], features: Features, cache: Path) -> list[ObservedClip]:
    """One actor at a time: that bounds the crops in memory, and any subset finds its own cache."""
    observed = []
    measured = measure_clips([clip.path for clip in clips], features.crop_format, cache)
    for _, pairs in itertools.groupby(
        zip(clips, measured, strict=True), lambda pair: pair[0].actor
    ):
        theirs = dict(pairs)
        crops = np.concatenate([faces.crops for faces in theirs.values()])
        rows = iter(features_of(features, crops, cache))
        for clip, faces in theirs.items():
            frames = zip(faces.times_s.tolist(), faces.states, faces.heads, strict=True)
            seen = [(t, Observation(states, head, next(rows))) for t, states, head in frames]
            observed.append(ObservedClip(clip, seen))
    return observed

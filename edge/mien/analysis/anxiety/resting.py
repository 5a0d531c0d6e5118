"""A person's resting face, from a span of a recording that the user chose."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from mien.analysis.anxiety.grid import Grid
from mien.analysis.records.frames import ObservedFrame
from mien.analysis.records.observation import GRID_S
from mien.common.arrays import Floats


class RestingFaces:
    """Each track's mean sample, so that the person can be chosen once the span is over.

    As for a baseline that is learnt, an obstructed face does not count.
    """

    def __init__(self) -> None:
        self._grids: dict[int, Grid] = defaultdict(Grid)
        self._samples: dict[int, list[Floats]] = defaultdict(list)

    def add(self, frame: ObservedFrame) -> None:
        for observed in frame.faces:
            if observed.observation and observed.observation.obstruction is None:
                track = observed.face.track
                points = self._grids[track].add(observed.observation, frame.t)
                self._samples[track] += [sample for _, sample in points]

    def duration_s(self, tracks: Collection[int]) -> float:
        return GRID_S * sum(len(self._samples[track]) for track in tracks)

    def mean(self, tracks: Collection[int]) -> Floats:
        samples = [sample for track in sorted(tracks) for sample in self._samples[track]]
        return np.asarray(np.mean(samples, axis=0))

"""An episode is a labelled stretch of one person's face, with no cut in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mien.analysis.anxiety.windows import SlidingWindow, Window
from mien.analysis.records.observation import Observation
from mien.common.arrays import Floats

# Neighbouring windows are nearly the same.
WINDOW_STRIDE = 2


@dataclass(frozen=True, eq=False)
class Episode:
    """`baselines` are calm samples of the same person."""

    person: int
    anxious: bool
    windows: Sequence[Window]
    baselines: Sequence[Floats]
    weight: float = 1.0


def windows_in(observations: Iterable[tuple[float, Observation]]) -> list[Window]:
    sliding = SlidingWindow()
    windows = [window for t, observation in observations for window in sliding.add(observation, t)]
    return windows[::WINDOW_STRIDE]

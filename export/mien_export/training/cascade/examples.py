"""Labelled windows, each measured against one of its person's baselines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from mien.analysis.anxiety.grid import HEAD, STATES
from mien.analysis.anxiety.windows import STILL, WINDOW_SAMPLES, window_features
from mien.common.arrays import Bools, Floats, Ints

WINDOW_STRIDE = 2
MOST_WINDOWS = 12_000
FOLDS = 4
RESTLESS_SHARE = 0.5
MOST_STATE_NOISE = 0.2


@dataclass(frozen=True, eq=False)
class Episode:
    """A run of samples with no cut in it, and baselines of its person that it had no part in."""

    person: int
    anxious: bool
    samples: Floats
    baselines: Sequence[Floats]
    weight: float = 1.0

    @property
    def windows(self) -> list[Floats]:
        """The very first sample is left out: an actor is still at rest."""
        starts = range(1, len(self.samples) - WINDOW_SAMPLES + 1, WINDOW_STRIDE)
        return [self.samples[start : start + WINDOW_SAMPLES] for start in starts]


def with_restless_copies(episodes: Sequence[Episode], seed: int) -> list[Episode]:
    """Adds copies with a wandering head and noisy states, of both classes alike.

    In a studio only the fearful move much. Outside it, people walk, and small faces jitter.
    """
    rng, copies = np.random.default_rng(seed), []
    for episode in episodes:
        if rng.random() < RESTLESS_SHARE:
            samples = episode.samples.copy()
            heads, states = samples[:, HEAD], samples[:, STATES]
            step_sizes = STILL * np.exp(rng.uniform(0, 1.5) + rng.uniform(0, 1.5, len(STILL)))
            heads += rng.normal(0, step_sizes, heads.shape).cumsum(axis=0)
            states += rng.normal(0, rng.uniform(0, MOST_STATE_NOISE, states.shape[1]), states.shape)
            copies.append(replace(episode, samples=samples))
    return [*episodes, *copies]


@dataclass(frozen=True, eq=False)
class Examples:
    """`features` is (windows, WINDOW_FEATURES); the others have a value for each window."""

    features: Floats
    anxious: Bools
    weights: Floats
    people: Ints
    episodes: Ints

    @classmethod
    def of(cls, episodes: Sequence[Episode], seed: int) -> "Examples":
        """The two classes weigh the same in all, so a score of 0.5 favours neither."""
        rng = np.random.default_rng(seed)
        found = [(index, e, window) for index, e in enumerate(episodes) for window in e.windows]
        rows = []
        for index, episode, window in found[:: -(-len(found) // MOST_WINDOWS)]:
            baseline = episode.baselines[int(rng.integers(len(episode.baselines)))]
            features = window_features(window, baseline)
            rows.append((features, episode.anxious, episode.weight, episode.person, index))
        features, anxious, weights, people, numbers = map(np.array, zip(*rows, strict=True))
        weights = weights * len(weights) / 2 / np.bincount(anxious, weights)[anxious.astype(int)]
        return cls(features, anxious, weights, people, numbers)

    def select(self, rows: Bools | Ints) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def folds(self) -> Iterator[tuple[Ints, Ints]]:
        """Rows to learn from, and rows to try it on: by person, or of one person by episode.

        If the examples are too few to leave both classes behind, all rows are both.
        """
        for groups in (self.people, self.episodes):
            count = min(FOLDS, *(len(np.unique(groups[self.anxious == k])) for k in (False, True)))
            if count >= 2:
                split = [*StratifiedGroupKFold(count).split(self.features, self.anxious, groups)]
                if all(
                    len(held) and len(np.unique(self.anxious[known])) == 2 for known, held in split
                ):
                    return iter(split)
        return iter([(np.arange(len(self.anxious)),) * 2])

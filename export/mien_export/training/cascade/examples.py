"""Labelled windows as rows of features, each against a baseline that is more or less known."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from mien.analysis.anxiety.features import POSE, STILL, WINDOW_FEATURES, Reference, window_features
from mien.analysis.anxiety.grid import HEAD, STATES
from mien.analysis.anxiety.windows import Window
from mien.analysis.records.observation import HIDDEN_STATES, Obstruction
from mien.common.arrays import Bools, Floats, Ints
from mien_export.training.cascade.episodes import Episode

# The RBF stage's time and size grow with these.
MOST_WINDOWS = 10_000
FOLDS = 4
# Of the windows, this share has no baseline of its own, and as many have a wholly known one.
STRANGER_SHARE = 0.4
# The rest keep their pose, and show what turning does to a calm face.
SWAPPED_POSE_SHARE = 0.6
RESTLESS_SHARE = 0.33
# The most by which a restless head's steps exceed a still one's, on a logarithmic scale: once for
# all axes together, and once more for each.
MOST_LOG_RESTLESSNESS = 1.5
MOST_STATE_NOISE = 0.2


@dataclass(frozen=True, eq=False)
class Examples:
    """`features` is (windows, WINDOW_FEATURES); the others have a value for each window."""

    features: Floats
    anxious: Bools
    weights: Floats
    people: Ints
    episodes: Ints

    @property
    def has_both_classes(self) -> bool:
        return bool(self.anxious.any() and not self.anxious.all())

    def select(self, rows: Bools | Ints) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def folds(self) -> list[tuple[Ints, Ints]]:
        """Rows to learn from, and rows to try it on: by person, or of one person by episode.

        If the examples are too few to leave both classes behind, all rows are both.
        """
        every_row = np.arange(len(self.anxious))
        return self._split(self.people) or self._split(self.episodes) or [(every_row, every_row)]

    def _split(self, groups: Ints) -> list[tuple[Ints, Ints]]:
        anxious_groups = len(np.unique(groups[self.anxious]))
        calm_groups = len(np.unique(groups[~self.anxious]))
        count = min(FOLDS, anxious_groups, calm_groups)
        if count < 2:
            return []
        folds = list(StratifiedGroupKFold(count).split(self.features, self.anxious, groups))
        is_usable = all(len(held) and self.select(known).has_both_classes for known, held in folds)
        return folds if is_usable else []


def examples_of(
    episodes: Sequence[Episode], typical: Floats, seed: int, hidden: Obstruction | None = None
) -> Examples:
    """From the windows in which just that part is `hidden`.

    The two classes weigh the same in all, so a score of 0.5 favours neither.
    """
    rng = np.random.default_rng(seed)
    candidates = [
        (number, window)
        for number, episode in enumerate(episodes)
        for window in episode.windows
        if _hidden_in(window) == hidden
    ]
    numbers = np.array([number for number, _ in candidates], int)
    anxious = np.array([episode.anxious for episode in episodes])[numbers]
    weights = _balanced(np.array([episode.weight for episode in episodes])[numbers], anxious)

    # A light window is drawn less often, and then stands for those that were not.
    chances = np.minimum(weights * MOST_WINDOWS / max(len(weights), 1), 1)
    drawn = np.flatnonzero(rng.random(len(chances)) < chances)

    rows = []
    for number, window in (candidates[index] for index in drawn):
        baselines = episodes[number].baselines
        own = baselines[int(rng.integers(len(baselines)))]
        personal = 0.0 if hidden else _random_personal_share(rng)
        if rng.random() < RESTLESS_SHARE:
            window = _restless(window, rng)
        rows.append(window_features(window, Reference.between(typical, own, personal)))

    return Examples(
        features=_with_poses_swapped(np.reshape(rows, (-1, WINDOW_FEATURES)), rng),
        anxious=anxious[drawn],
        weights=_balanced(weights[drawn] / chances[drawn], anxious[drawn]),
        people=np.array([episodes[number].person for number in numbers[drawn]]),
        episodes=numbers[drawn],
    )


def _hidden_in(window: Window) -> Obstruction | None:
    return window.obstruction if window.obstruction in HIDDEN_STATES else None


def _balanced(weights: Floats, anxious: Bools) -> Floats:
    """With a mean of 1, and half of the sum in each class."""
    classes = anxious.astype(int)
    return np.asarray(weights / np.bincount(classes, weights)[classes] * len(weights) / 2)


def _random_personal_share(rng: np.random.Generator) -> float:
    return float(np.interp(rng.random(), [STRANGER_SHARE, 1 - STRANGER_SHARE], [0, 1]))


def _with_poses_swapped(features: Floats, rng: np.random.Generator) -> Floats:
    """Actors face the lens, so without this every head that is turned far would be a calm one."""
    swapped = features.copy()
    rows = np.flatnonzero(rng.random(len(features)) < SWAPPED_POSE_SHARE)
    swapped[rows, POSE] = features[rng.permutation(rows), POSE]
    return swapped


def _restless(window: Window, rng: np.random.Generator) -> Window:
    """With a wandering head and noisy states.

    In a studio only the fearful move much. Outside it, people walk, and small faces jitter.
    """
    samples = window.samples.copy()
    heads = samples[:, HEAD]
    states = samples[:, STATES]
    restlessness = rng.uniform(0, MOST_LOG_RESTLESSNESS)
    restlessness_by_axis = restlessness + rng.uniform(0, MOST_LOG_RESTLESSNESS, len(STILL))
    heads += rng.normal(0, STILL * np.exp(restlessness_by_axis), heads.shape).cumsum(axis=0)
    states += rng.normal(0, rng.uniform(0, MOST_STATE_NOISE, states.shape[1]), states.shape)
    return replace(window, samples=samples)

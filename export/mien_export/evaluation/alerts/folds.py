"""Cascades in folds by person, and their scores on labelled episodes."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.features import Reference
from mien.analysis.anxiety.scoring import score_window
from mien.common.arrays import Bools, Floats
from mien_export.evaluation.counts import Figures, balanced, share
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.episodes import Episode
from mien_export.training.cascade.fit import fit_cascade

MOST_FOLDS = 8
# A score from here on counts as a finding of fear.
THRESHOLD = 0.5
# For each person, a cascade that was fitted, tuned and calibrated without them.
Cascades = dict[int, Cascade]


def cascades_by_person(
    episodes: Sequence[Episode],
    fit: Callable[[list[Episode]], tuple[Cascade, object]],
    most_folds: int = MOST_FOLDS,
) -> Cascades:
    anxious = sorted({episode.person for episode in episodes if episode.anxious})
    only_calm = sorted({episode.person for episode in episodes} - set(anxious))
    fold_size = math.ceil(len(anxious) / most_folds)
    fold_count = math.ceil(len(anxious) / fold_size)
    # Neighbours in number stay together, which for RAVDESS is a man and a woman.
    fold_of = {
        person: place // fold_size % fold_count for place, person in enumerate(anxious + only_calm)
    }
    by_fold = [
        fit([episode for episode in episodes if fold_of[episode.person] != fold])[0]
        for fold in range(fold_count)
    ]
    return {person: by_fold[fold] for person, fold in fold_of.items()}


def reference_of(cascade: Cascade, episode: Episode, personal: float = 1.0) -> Reference:
    """From the first of the episode's baselines."""
    return Reference.between(cascade.typical_baseline, episode.baselines[0], personal)


def window_scores(cascade: Cascade, episode: Episode, personal: float = 1.0) -> Floats:
    reference = reference_of(cascade, episode, personal)
    return np.array([score_window(cascade, window, reference).score for window in episode.windows])


def by_person(
    episodes: list[Episode], names: list[str], recipe: CascadeRecipe, seed: int
) -> Figures:
    """The figures of `make cascade`. `names` are the people's, by their numbers."""
    cascades = cascades_by_person(episodes, lambda known: fit_cascade(known, recipe, seed))
    scores = np.concatenate([window_scores(cascades[e.person], e) for e in episodes])
    people = np.array([e.person for e in episodes for _ in e.windows])
    anxious = np.array([e.anxious for e in episodes for _ in e.windows])
    found = scores >= THRESHOLD

    def rates(chosen: Bools) -> Figures:
        return {
            "anxious windows found": share(found[chosen & anxious]),
            "calm windows passed": share(~found[chosen & ~anxious]),
        }

    overall: Figures = {
        "balanced accuracy": balanced(found, anxious),
        "AUC": round(float(roc_auc_score(anxious, scores)), 3),
    }
    each: Figures = {name: rates(people == number) for number, name in enumerate(names)}
    return {"all": overall | rates(np.ones(len(people), bool)), "by person": each}

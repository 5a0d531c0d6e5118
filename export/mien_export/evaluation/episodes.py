"""A cascade's scores on labelled episodes, in folds by person."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.windows import window_features
from mien.common.arrays import Bools, Floats
from mien_export.evaluation.counts import Figures, balanced, share
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.examples import Episode
from mien_export.training.cascade.fit import fit_cascade

MOST_FOLDS = 8


def cascades_by_person(
    episodes: Sequence[Episode],
    fit: Callable[[list[Episode]], tuple[Cascade, object]],
    folds: int = MOST_FOLDS,
) -> dict[int, Cascade]:
    """For each person, one that was fitted, tuned and calibrated without them."""
    tense = sorted({episode.person for episode in episodes if episode.anxious})
    people = tense + sorted({episode.person for episode in episodes} - {*tense})
    # Neighbours in number stay together, which for RAVDESS is a man and a woman.
    size = -(-len(tense) // folds)
    cascades: dict[int, Cascade] = {}
    for fold in range(count := -(-len(tense) // size)):
        held = [person for index, person in enumerate(people) if index // size % count == fold]
        cascades |= dict.fromkeys(held, fit([e for e in episodes if e.person not in held])[0])
    return cascades


def standardized(cascade: Cascade, episode: Episode) -> list[Floats]:
    """Against the first of its baselines."""
    return [cascade.standardize(window_features(w, episode.baselines[0])) for w in episode.windows]


def window_scores(cascade: Cascade, episode: Episode) -> Floats:
    return np.asarray(expit([cascade.logit(window) for window in standardized(cascade, episode)]))


def by_person(
    episodes: list[Episode], names: list[str], recipe: CascadeRecipe, seed: int
) -> Figures:
    cascades = cascades_by_person(episodes, lambda known: fit_cascade(known, recipe, seed))
    rows = [
        (e.person, e.anxious, score)
        for e in episodes
        for score in window_scores(cascades[e.person], e)
    ]
    people, anxious, scores = map(np.array, zip(*rows, strict=True))

    def rates(chosen: Bools) -> Figures:
        return {
            "anxious windows found": share(scores[chosen & anxious] >= 0.5),
            "calm windows passed": share(scores[chosen & ~anxious] < 0.5),
        }

    overall: Figures = {
        "balanced accuracy": balanced(scores >= 0.5, anxious),
        "AUC": round(float(roc_auc_score(anxious, scores)), 3),
    }
    each: Figures = {name: rates(people == number) for number, name in enumerate(names)}
    return {"all": overall | rates(people >= 0), "by person": each}

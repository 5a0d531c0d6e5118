"""Choosing the RBF stage's features, C and σ: by a swarm, or by the methods it is compared with."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mien.analysis.anxiety.windows import WINDOW_FEATURE_NAMES
from mien.common.arrays import Floats
from mien_export.packing.trained import SwarmRecord
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade import swarm
from mien_export.training.cascade.examples import Examples

# A higher C scores as well in the studio, but bends so much that calm faces elsewhere score high.
COSTS, SIGMAS = (0.1, 3.0), (0.5, 2.0)
# A feature is used if its coordinate is above this, so a random particle has most of them.
USED_ABOVE = 0.2
MOST_WINDOWS_TO_TUNE_ON = 1000
PCA_VARIANCE = 0.95


@dataclass(frozen=True, eq=False)
class Choice:
    """`axes` is (features, chosen). With no `sigma`, the SVM is linear."""

    axes: Floats
    cost: float = 1.0
    sigma: float | None = None
    record: SwarmRecord | None = None

    def points(self, features: Floats) -> Floats:
        """Scaled so that the kernel is exp(-distance²)."""
        return features @ self.axes / (math.sqrt(2) * (self.sigma or 1))


Tuner = Callable[[Examples, CascadeRecipe, int], Choice]


def _choice_at(position: Floats) -> Choice:
    cost, sigma = (
        low * (high / low) ** at
        for at, (low, high) in zip(position[:2], (COSTS, SIGMAS), strict=True)
    )
    used = (position[2:] > USED_ABOVE) | (position[2:] == position[2:].max())
    return Choice(np.eye(len(used))[:, used], float(cost), float(sigma))


def _fitness_on(examples: Examples, kind: str, seed: int) -> Callable[[Floats], float]:
    chosen = np.random.default_rng(seed).permutation(len(examples.anxious))
    some = examples.select(np.sort(chosen[:MOST_WINDOWS_TO_TUNE_ON]))
    folds, anxious, weights = [*some.folds()], some.anxious, some.weights

    def fitness(position: Floats) -> float:
        choice = _choice_at(position)
        kernel = rbf_kernel(choice.points(some.features), gamma=1)
        svm = SVC(C=choice.cost, kernel="precomputed", tol=0.02)
        if kind == "support_vectors":
            return float(len(svm.fit(kernel, anxious, sample_weight=weights).support_))
        decisions = np.zeros(len(anxious))
        for known, held in folds:
            svm.fit(kernel[known][:, known], anxious[known], sample_weight=weights[known])
            support = known[svm.support_]
            decisions[held] = kernel[held][:, support] @ svm.dual_coef_[0] + svm.intercept_[0]
        return 1 - float(roc_auc_score(anxious, decisions, sample_weight=weights))

    return fitness


def by_swarm(examples: Examples, recipe: CascadeRecipe, seed: int) -> Choice:
    rng = np.random.default_rng(seed)
    start = rng.random((recipe.particles, 2 + examples.features.shape[1]))
    start[0] = 0.5  # every feature, so that the swarm ends no worse than that
    best, history = swarm.minimize(
        _fitness_on(examples, recipe.fitness, seed), start, recipe.iterations, rng
    )
    found = _choice_at(best)
    unused = found.axes.sum(axis=1) == 0
    record = SwarmRecord(
        fitness=recipe.fitness,
        history=[(round(least, 5), round(mean, 5)) for least, mean in history],
        cost=round(found.cost, 4),
        sigma=round(found.sigma or 0, 4),
        left_out=list(itertools.compress(WINDOW_FEATURE_NAMES, unused)),
    )
    return Choice(found.axes, found.cost, found.sigma, record)


def by_grid(examples: Examples, recipe: CascadeRecipe, seed: int) -> Choice:
    """As many fits as the swarm's, over C and σ alone."""
    steps = (np.linspace(0, 1, count) for count in (recipe.particles, recipe.iterations))
    every_feature = [1.0] * examples.features.shape[1]
    positions = np.array([[*pair, *every_feature] for pair in itertools.product(*steps)])
    found = swarm.evaluate_all(_fitness_on(examples, "folds", seed), positions)
    return _choice_at(positions[found.argmin()])


def untuned(examples: Examples, *_: object) -> Choice:
    """scikit-learn's defaults: C = 1, and γ the inverse of the total variance."""
    sigma = math.sqrt(examples.features.var(axis=0).sum() / 2)
    return Choice(np.eye(examples.features.shape[1]), sigma=sigma)


def pca_linear(examples: Examples, *_: object) -> Choice:
    return Choice(PCA(PCA_VARIANCE).fit(examples.features).components_.T)


def pca_rbf(examples: Examples, *_: object) -> Choice:
    return Choice(pca_linear(examples).axes, sigma=untuned(examples).sigma)

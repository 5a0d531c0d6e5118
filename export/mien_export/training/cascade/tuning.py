"""Choosing the RBF stage's features, C and σ: by a swarm, or by the methods it is compared with.

A position has a coordinate for C, one for σ, and one for each feature, all from 0 to 1.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mien.analysis.anxiety.features import WINDOW_FEATURE_NAMES
from mien.common.arrays import Floats
from mien_export.packing.trained import SwarmRecord
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade import swarm
from mien_export.training.cascade.examples import Examples

# The swarm sees only a sample, on which wide kernels do best. These bounds suit all the windows.
COST_RANGE = (1.5, 3.0)
SIGMA_RANGE = (0.8, 1.0)
# A feature is used if its coordinate is above this, so a random particle has most of them.
USED_ABOVE = 0.2
# Added to the error for each feature that is left out. With so few people, leaving out a useful one
# often looks better by chance.
LEFT_OUT_PENALTY = 0.005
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


def _on_log_scale(coordinate: float, bounds: tuple[float, float]) -> float:
    low, high = bounds
    return float(low * (high / low) ** coordinate)


def _choice_at(position: Floats) -> Choice:
    gates = position[2:]
    is_used = gates > USED_ABOVE
    is_used[gates.argmax()] = True
    return Choice(
        axes=np.eye(len(gates))[:, is_used],
        cost=_on_log_scale(position[0], COST_RANGE),
        sigma=_on_log_scale(position[1], SIGMA_RANGE),
    )


class _Fitness:
    """Two measures of a position, on a sample of the examples. Less is better."""

    def __init__(self, examples: Examples, seed: int) -> None:
        shuffled = np.random.default_rng(seed).permutation(len(examples.anxious))
        self._examples = examples.select(np.sort(shuffled[:MOST_WINDOWS_TO_TUNE_ON]))
        self._folds = self._examples.folds()

    def support_vectors(self, position: Floats) -> float:
        """The paper's: their count bounds the leave-one-out error."""
        svm, kernel = self._svm_and_kernel(position)
        svm.fit(kernel, self._examples.anxious, sample_weight=self._examples.weights)
        return float(len(svm.support_))

    def error_in_folds(self, position: Floats) -> float:
        """1 less the AUC on people whom the SVM did not see, and the penalty."""
        svm, kernel = self._svm_and_kernel(position)
        anxious = self._examples.anxious
        weights = self._examples.weights
        decisions = np.zeros(len(anxious))
        for known, held in self._folds:
            svm.fit(kernel[known][:, known], anxious[known], sample_weight=weights[known])
            support = known[svm.support_]
            decisions[held] = kernel[held][:, support] @ svm.dual_coef_[0] + svm.intercept_[0]
        error = 1 - float(roc_auc_score(anxious, decisions, sample_weight=weights))
        features, used = _choice_at(position).axes.shape
        return error + LEFT_OUT_PENALTY * int(features - used)

    def _svm_and_kernel(self, position: Floats) -> tuple[SVC, Floats]:
        choice = _choice_at(position)
        kernel = rbf_kernel(choice.points(self._examples.features), gamma=1)
        return SVC(C=choice.cost, kernel="precomputed", tol=0.02), kernel


def by_swarm(examples: Examples, recipe: CascadeRecipe, seed: int) -> Choice:
    rng = np.random.default_rng(seed)
    start = rng.random((recipe.particles, 2 + examples.features.shape[1]))
    start[0] = 0.5  # every feature, so that the swarm ends no worse than that
    fitness = _Fitness(examples, seed)
    measure = fitness.error_in_folds if recipe.fitness == "folds" else fitness.support_vectors
    best, history = swarm.minimize(measure, start, recipe.iterations, rng)

    choice = _choice_at(best)
    is_unused = choice.axes.sum(axis=1) == 0
    record = SwarmRecord(
        fitness=recipe.fitness,
        history=[(round(least, 5), round(mean, 5)) for least, mean in history],
        cost=round(choice.cost, 4),
        sigma=round(choice.sigma or 0, 4),
        left_out=list(itertools.compress(WINDOW_FEATURE_NAMES, is_unused)),
    )
    return replace(choice, record=record)


def by_grid(examples: Examples, recipe: CascadeRecipe, seed: int) -> Choice:
    """As many fits as the swarm's, over C and σ alone."""
    costs = np.linspace(0, 1, recipe.particles)
    sigmas = np.linspace(0, 1, recipe.iterations)
    every_feature = np.ones(examples.features.shape[1])
    positions = np.array([[*pair, *every_feature] for pair in itertools.product(costs, sigmas)])
    errors = swarm.evaluate_all(_Fitness(examples, seed).error_in_folds, positions)
    return _choice_at(positions[errors.argmin()])


def untuned(examples: Examples, *_: object) -> Choice:
    """scikit-learn's defaults: C = 1, and γ the inverse of the total variance."""
    sigma = math.sqrt(examples.features.var(axis=0).sum() / 2)
    return Choice(np.eye(examples.features.shape[1]), sigma=sigma)


def pca_linear(examples: Examples, *_: object) -> Choice:
    return Choice(PCA(PCA_VARIANCE).fit(examples.features).components_.T)


def pca_rbf(examples: Examples, *_: object) -> Choice:
    return Choice(pca_linear(examples).axes, sigma=untuned(examples).sigma)

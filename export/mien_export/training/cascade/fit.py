"""Fitting the cascade's stages. Thresholds and calibration come from folds by person."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.windows import (
    EXPRESSION,
    HEAD_MOTION,
    STATE_SHIFTS,
    STATE_SPREADS,
    WINDOW_FEATURE_NAMES,
    WINDOW_FEATURES,
)
from mien.common.arrays import Bools, Floats
from mien_export.packing.trained import SwarmRecord
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.examples import Episode, Examples, with_restless_copies
from mien_export.training.cascade.tuning import Tuner, by_swarm

_INDEX = np.arange(WINDOW_FEATURES)
EVERYTHING = _INDEX >= 0
LANDMARKS = HEAD_MOTION.stop > _INDEX
MOTION = LANDMARKS & (HEAD_MOTION.start <= _INDEX)
_EYES_AND_BROWS = np.isin(
    WINDOW_FEATURE_NAMES, ["eye_open", "brow_raise", "brow_tighten", "brow_inner_up"]
)
STAGE_FEATURES = (LANDMARKS, EVERYTHING)
LINEAR_COST = 0.1
# Of the windows that are not fear. A few people's mildest fear says little about a stranger's, and
# the next stage needs both kinds to learn from.
MOST_DISMISSED_SHARE = 0.2


def _scales(features: Floats, motion_weight: float) -> Floats:
    """Gives each group a set share of the variance, however many features it has."""
    deviations = np.maximum(features.std(axis=0), 1e-6)
    scales = 1 / deviations
    # Left in proportion: the leading dimensions are the ones that carry expression.
    scales[EXPRESSION] = 1.0
    motion = slice(STATE_SPREADS.start, HEAD_MOTION.stop)
    groups = (STATE_SHIFTS, motion, EXPRESSION)
    for group, weight in zip(groups, (1, motion_weight, 1), strict=True):
        scales[group] *= weight / np.linalg.norm((scales * deviations)[group])
    return np.asarray(scales)


def _calibrated(
    svm: BaseEstimator, points: Floats, examples: Examples
) -> tuple[float, float, Floats]:
    """Fits `svm`. Returns Platt's slope and intercept, and each window's logit as a stranger's."""
    anxious, weights, decisions = examples.anxious, examples.weights, np.zeros(len(points))
    for known, held in examples.folds():
        fitted = clone(svm).fit(points[known], anxious[known], sample_weight=weights[known])
        decisions[held] = fitted.decision_function(points[held])
    svm.fit(points, anxious, sample_weight=weights)
    curve = LogisticRegression(C=10).fit(decisions[:, None], anxious, sample_weight=weights)
    slope, intercept = float(curve.coef_[0, 0]), float(curve.intercept_[0])
    return slope, intercept, slope * decisions + intercept


def _linear(
    examples: Examples, axes: Floats, cost: float, miss_cost: float = 1
) -> tuple[Floats, Floats]:
    """The plane, with its bias last, and each window's logit as a stranger's."""
    svm = LinearSVC(C=cost, class_weight={False: 1, True: miss_cost}, dual=False)
    slope, intercept, logits = _calibrated(svm, examples.features @ axes, examples)
    return np.append(slope * axes @ svm.coef_[0], slope * svm.intercept_[0] + intercept), logits


def fit_cascade(
    episodes: Sequence[Episode],
    recipe: CascadeRecipe,
    seed: int,
    tuner: Tuner = by_swarm,
    seen: Bools = EVERYTHING,
) -> tuple[Cascade, SwarmRecord | None]:
    """Only the features that are `seen` count."""
    raw = Examples.of(with_restless_copies(episodes, seed), seed)
    calm_centre = raw.features[~raw.anxious].mean(axis=0)
    calm_centre[STATE_SHIFTS] = calm_centre[EXPRESSION] = 0  # calm is the own baseline
    scales = seen * _scales(raw.features, recipe.motion_weight)
    scales /= np.linalg.norm(scales * raw.features.std(axis=0))
    passed = replace(raw, features=(raw.features - calm_centre) * scales)
    covered, _ = _linear(passed, np.diag(_EYES_AND_BROWS), 1.0)
    stages = []
    for features in STAGE_FEATURES:
        plane, logits = _linear(passed, np.diag(features), LINEAR_COST, recipe.miss_cost)
        limit = np.quantile(logits[passed.anxious], recipe.max_missed_share)
        limit = min(limit, np.quantile(logits[~passed.anxious], MOST_DISMISSED_SHARE))
        stages.append(np.append(plane, limit))
        passed = passed.select(logits >= limit)
    choice = tuner(passed, recipe, seed)
    rbf = SVC(C=choice.cost, gamma=1)
    slope, intercept, _ = _calibrated(rbf, choice.points(passed.features), passed)
    if choice.sigma is None:  # a last linear stage, which leaves the RBF one nothing
        stages.append(np.append(_linear(passed, choice.axes, choice.cost)[0], np.finfo("f").max))
    usual = {episode.person: episode.baselines[0] for episode in reversed(episodes)}
    arrays = {
        "typical_baseline": np.mean([*usual.values()], axis=0),
        "calm_centre": calm_centre,
        "scales": scales,
        "stage_weights": np.array(stages)[:, :-2],
        "stage_biases": np.array(stages)[:, -2],
        "dismiss_below": np.array(stages)[:, -1],
        "rbf_axes": choice.points(np.eye(WINDOW_FEATURES)),
        "support_vectors": rbf.support_vectors_,
        "support_weights": slope * rbf.dual_coef_[0],
        "bias": slope * rbf.intercept_[0] + intercept,
        "covered_weights": covered[:-1],
        "covered_bias": covered[-1],
    }
    return Cascade(**{k: np.array(value, np.float32) for k, value in arrays.items()}), choice.record

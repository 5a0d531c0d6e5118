"""Fitting the cascade's stages. Thresholds and calibration come from folds by person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

from mien.analysis.anxiety.cascade import NO_EVIDENCE_LOGIT, Cascade
from mien.analysis.anxiety.features import (
    CIRCUMSTANCES,
    EXPRESSION,
    HEAD_MOTION,
    STATE_SHIFTS,
    STATE_SPREADS,
    WINDOW_FEATURES,
)
from mien.analysis.anxiety.grid import GESTURE
from mien.analysis.records.observation import HIDDEN_STATES, STATE_NAMES, Obstruction
from mien.common.arrays import Bools, Floats
from mien_export.packing.trained import SwarmRecord
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.averaging import KernelSum, averaged
from mien_export.training.cascade.episodes import Episode
from mien_export.training.cascade.examples import Examples, examples_of
from mien_export.training.cascade.tuning import Choice, Tuner, by_swarm


def _among(*groups: slice) -> Bools:
    chosen = np.zeros(WINDOW_FEATURES, bool)
    for group in groups:
        chosen[group] = True
    return chosen


EVERYTHING = np.ones(WINDOW_FEATURES, bool)
LANDMARKS = _among(STATE_SHIFTS, STATE_SPREADS, HEAD_MOTION, CIRCUMSTANCES)
STATES_ALONE = _among(STATE_SHIFTS, STATE_SPREADS)
MOTION = _among(HEAD_MOTION)
STAGE_FEATURES = (LANDMARKS, EVERYTHING)
LINEAR_COST = 0.1
# Examples are drawn at random, each with one baseline of many. So the RBF stage is the mean of this
# many SVMs: with one, chance decides whether a person's mild fear alerts.
DRAWS = 6
# Above any logit, and far enough below float32's limit to be made steeper.
ALWAYS_DISMISSES_LOGIT = 1e30
# Of the windows that are not fear. A few people's mildest fear says little about a stranger's, and
# the next stage needs both kinds to learn from.
MOST_DISMISSED_SHARE = 0.2
# Beside the expression's 1. Landmarks suffer less than the networks from a small, soft picture.
STATES_WEIGHT = 1.3
# The head's pose and the baseline's share show no fear. They only tell what the rest means.
CIRCUMSTANCES_WEIGHT = 0.4
# With fewer people than this, nothing is learnt about faces with a hidden part.
MIN_HIDDEN_PEOPLE = 3


class _Plane(NamedTuple):
    weights: Floats
    bias: float


class _Stage(NamedTuple):
    plane: _Plane
    dismiss_below: float


class _Calibration(NamedTuple):
    """Platt's line from decision values to logits; and each window's out-of-fold logit."""

    slope: float
    intercept: float
    logits: Floats


@dataclass(frozen=True, eq=False)
class _Standardizer:
    calm_centre: Floats
    scales: Floats

    def __call__(self, examples: Examples) -> Examples:
        return replace(examples, features=(examples.features - self.calm_centre) * self.scales)


def fit_cascade(
    episodes: Sequence[Episode],
    recipe: CascadeRecipe,
    seed: int,
    tuner: Tuner = by_swarm,
    feature_mask: Bools = EVERYTHING,
) -> tuple[Cascade, SwarmRecord | None]:
    """Its scores are calibrated probabilities. Only the features in `feature_mask` count."""
    typical = _typical_baseline(episodes)
    examples = examples_of(episodes, typical, seed)
    standardize = _standardizer(examples, recipe.motion_weight, feature_mask)
    stages, passed = _linear_stages(standardize(examples), recipe)

    choice = tuner(passed, recipe, seed)
    seeds = range(seed + 1, seed + DRAWS)
    further_draws = [standardize(examples_of(episodes, typical, other)) for other in seeds]
    rbf = _rbf_stage(choice, passed, further_draws, seed)
    if choice.sigma is None:  # a last linear stage, which leaves the RBF one nothing
        plane, _ = _fit_plane(passed, choice.axes, choice.cost)
        stages.append(_Stage(plane, ALWAYS_DISMISSES_LOGIT))

    hidden = [
        _hidden_plane(standardize(examples_of(episodes, typical, seed, part)), part)
        for part in HIDDEN_STATES
    ]
    arrays = {
        "typical_baseline": typical,
        "calm_centre": standardize.calm_centre,
        "scales": standardize.scales,
        "stage_weights": [stage.plane.weights for stage in stages],
        "stage_biases": [stage.plane.bias for stage in stages],
        "dismiss_below": [stage.dismiss_below for stage in stages],
        "rbf_axes": choice.points(np.eye(WINDOW_FEATURES)),
        "support_vectors": rbf.vectors,
        "support_weights": rbf.weights,
        "bias": rbf.bias,
        "stranger_bias": 0,
        "hidden_weights": [plane.weights for plane in hidden],
        "hidden_biases": [plane.bias for plane in hidden],
    }
    cascade = Cascade(**{name: np.array(value, np.float32) for name, value in arrays.items()})
    return cascade, choice.record


def _typical_baseline(episodes: Sequence[Episode]) -> Floats:
    """The typical person has no habit of gesture."""
    typical = np.mean([episode.baselines[0] for episode in episodes], axis=0)
    typical[GESTURE] = 0
    return np.asarray(typical)


def _standardizer(examples: Examples, motion_weight: float, feature_mask: Bools) -> _Standardizer:
    """Gives each group a set share of the variance, however many features it has."""
    deviations = np.maximum(examples.features.std(axis=0), 1e-6)
    scales = 1 / deviations
    # Left in proportion: the leading dimensions are the ones that carry expression.
    scales[EXPRESSION] = 1.0
    group_weights = (
        (_among(STATE_SHIFTS), STATES_WEIGHT),
        (_among(STATE_SPREADS, HEAD_MOTION), motion_weight),
        (_among(EXPRESSION), 1.0),
        (_among(CIRCUMSTANCES), CIRCUMSTANCES_WEIGHT),
    )
    for group, weight in group_weights:
        scales[group] *= weight / np.linalg.norm((scales * deviations)[group])
    scales[~feature_mask] = 0
    scales /= np.linalg.norm(scales * deviations)

    calm_centre = examples.features[~examples.anxious].mean(axis=0)
    calm_centre[_among(STATE_SHIFTS, EXPRESSION)] = 0  # there, calm is the baseline
    return _Standardizer(calm_centre, scales)


def _linear_stages(examples: Examples, recipe: CascadeRecipe) -> tuple[list[_Stage], Examples]:
    """And the examples that none of them dismisses."""
    stages = []
    for features in STAGE_FEATURES:
        plane, logits = _fit_plane(examples, np.diag(features), LINEAR_COST, recipe.miss_cost)
        below_nearly_all_fear = np.quantile(logits[examples.anxious], recipe.max_missed_share)
        above_enough_calm = np.quantile(logits[~examples.anxious], MOST_DISMISSED_SHARE)
        limit = float(min(below_nearly_all_fear, above_enough_calm))
        stages.append(_Stage(plane, limit))
        examples = examples.select(logits >= limit)
    return stages, examples


def _rbf_stage(
    choice: Choice, examples: Examples, further_draws: Sequence[Examples], seed: int
) -> KernelSum:
    """Its values are logits, as calibrated on `examples`: those that the linear stages passed.

    The `further_draws` are whole, with their clearly calm windows too.
    """
    first = SVC(C=choice.cost, gamma=1)
    line = _fit_and_calibrate(first, choice.points(examples.features), examples)
    further = [
        clone(first).fit(choice.points(draw.features), draw.anxious, sample_weight=draw.weights)
        for draw in further_draws
    ]
    mean = averaged([first, *further], seed)
    bias = line.slope * mean.bias + line.intercept
    return KernelSum(mean.vectors, line.slope * mean.weights, bias)


def _hidden_plane(examples: Examples, part: Obstruction) -> _Plane:
    people = np.unique(examples.people[examples.anxious])
    if len(people) < MIN_HIDDEN_PEOPLE or not examples.has_both_classes:
        return _Plane(np.zeros(WINDOW_FEATURES), NO_EVIDENCE_LOGIT)
    is_state_visible = ~np.isin(STATE_NAMES, HIDDEN_STATES[part])
    visible = ~_among(CIRCUMSTANCES)
    visible[STATE_SHIFTS] = is_state_visible
    visible[STATE_SPREADS] = is_state_visible
    plane, _ = _fit_plane(examples, np.diag(visible), LINEAR_COST)
    return plane


def _fit_plane(
    examples: Examples, axes: Floats, cost: float, miss_cost: float = 1
) -> tuple[_Plane, Floats]:
    """A linear SVM along `axes`, and each window's out-of-fold logit."""
    svm = LinearSVC(C=cost, class_weight={False: 1, True: miss_cost}, dual=False)
    line = _fit_and_calibrate(svm, examples.features @ axes, examples)
    weights = line.slope * axes @ svm.coef_[0]
    return _Plane(weights, line.slope * svm.intercept_[0] + line.intercept), line.logits


def _fit_and_calibrate(svm: BaseEstimator, points: Floats, examples: Examples) -> _Calibration:
    anxious = examples.anxious
    weights = examples.weights
    decisions = np.zeros(len(points))
    for known, held in examples.folds():
        fitted = clone(svm).fit(points[known], anxious[known], sample_weight=weights[known])
        decisions[held] = fitted.decision_function(points[held])
    svm.fit(points, anxious, sample_weight=weights)

    curve = LogisticRegression(C=10).fit(decisions[:, None], anxious, sample_weight=weights)
    slope = float(curve.coef_[0, 0])
    intercept = float(curve.intercept_[0])
    return _Calibration(slope, intercept, slope * decisions + intercept)

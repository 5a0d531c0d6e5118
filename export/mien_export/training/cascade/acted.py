"""A cascade from performances: fear against RAVDESS's seven other emotions, and everyday life."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mien.analysis.anxiety.cascade import Cascade
from mien.common.arrays import Bools, Floats
from mien_export.packing.trained import SwarmRecord
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.episodes import Episode, windows_in
from mien_export.training.cascade.fit import EVERYTHING, fit_cascade
from mien_export.training.cascade.tuning import Tuner, by_swarm
from mien_export.training.footage.performances import UNTROUBLED, Performance


def acted_episodes(performances: Sequence[Performance], recipe: CascadeRecipe) -> list[Episode]:
    """One for each performance, in the same order."""
    return [
        Episode(
            person=performance.clip.actor,
            anxious=performance.clip.emotion == "fearful",
            # In the first frame, an actor is still at rest.
            windows=windows_in(performance.observations[1:]),
            baselines=performance.baselines,
            weight=_weight(performance, recipe),
        )
        for performance in performances
    ]


def _weight(performance: Performance, recipe: CascadeRecipe) -> float:
    emotion = performance.clip.emotion
    if performance.setting == "everyday" and emotion == "fearful":
        return recipe.everyday_fear_weight
    by_setting = {"studio": 1.0, "room": recipe.room_weight, "everyday": recipe.everyday_weight}
    return by_setting[performance.setting] * _by_emotion(emotion, recipe)


def _by_emotion(emotion: str, recipe: CascadeRecipe) -> float:
    if emotion in (*UNTROUBLED, "fearful"):
        return 1.0
    return recipe.surprise_weight if emotion == "surprised" else recipe.other_emotions_weight


def fit_acted_cascade(
    episodes: Sequence[Episode],
    recipe: CascadeRecipe,
    seed: int,
    tuner: Tuner = by_swarm,
    feature_mask: Bools = EVERYTHING,
) -> tuple[Cascade, SwarmRecord | None]:
    """As `fit_cascade`, and then moved to the recipe's operating point."""
    calibrated, swarm = fit_cascade(episodes, recipe, seed, tuner, feature_mask)
    return _at_operating_point(calibrated, recipe), swarm


def _at_operating_point(calibrated: Cascade, recipe: CascadeRecipe) -> Cascade:
    """The calibrated logits are those of a world in which half of all faces are afraid.

    In a room few are. `bias` asks for more evidence, and `steepness` brings the score that counts
    as elevated near the one that alerts, so that ordinary talk reaches neither.
    """

    def steeper(weights: Floats) -> Floats:
        return np.asarray(recipe.steepness * weights, np.float32)

    def moved(logits: Floats) -> Floats:
        return steeper(logits + recipe.bias)

    return replace(
        calibrated,
        stage_weights=steeper(calibrated.stage_weights),
        stage_biases=moved(calibrated.stage_biases),
        dismiss_below=moved(calibrated.dismiss_below),
        support_weights=steeper(calibrated.support_weights),
        bias=moved(calibrated.bias),
        stranger_bias=steeper(np.array(recipe.stranger_bias)),
        hidden_weights=steeper(calibrated.hidden_weights),
        hidden_biases=moved(calibrated.hidden_biases),
    )

"""Performances as episodes: fear against RAVDESS's seven other emotions, and everyday life."""

from collections.abc import Sequence

from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.episodes import Episode, windows_in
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

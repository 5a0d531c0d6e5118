"""RAVDESS's clips as episodes: fear against its seven other emotions."""

import numpy as np

from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien_export.datasets.ravdess import Clip
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.examples import Episode
from mien_export.training.clip_samples import ObservedClip

UNTROUBLED = ("neutral", "calm", "happy")
MIN_ACTORS = 3


def check_clips(clips: list[Clip]) -> None:
    """Raises MienError unless a cascade can be trained on these."""
    actors = sorted({clip.actor for clip in clips})
    if len(actors) < MIN_ACTORS:
        raise MienError(f"RAVDESS: {len(actors)} actors to train on; want at least {MIN_ACTORS}")
    for actor in actors:
        emotions = {clip.emotion for clip in clips if clip.actor == actor}
        if missing := [emotion for emotion in (*UNTROUBLED, "fearful") if emotion not in emotions]:
            raise MienError(f"RAVDESS: actor {actor} has no {missing[0]} clip; add one")


def usual_face(
    clips: list[ObservedClip],
    emotion: str = "neutral",
    strong: bool = False,
    samples: int | None = None,
) -> Floats:
    """The mean of the first `samples` of each clip of an emotion, at that intensity if any is."""
    chosen = [c for c in clips if c.clip.emotion == emotion]
    chosen = [c for c in chosen if c.clip.strong == strong] or chosen
    mean: Floats = np.concatenate([c.samples[:samples] for c in chosen]).mean(axis=0)
    return mean


def acted_episodes(clips: list[ObservedClip], recipe: CascadeRecipe) -> list[Episode]:
    weights = dict.fromkeys((*UNTROUBLED, "fearful"), 1.0) | {"surprised": recipe.surprise_weight}
    episodes = []
    for actor in sorted({observed.clip.actor for observed in clips}):
        theirs = [observed for observed in clips if observed.clip.actor == actor]
        # People are met talking, relaxed, smiling, laughing, or silent as before a first word.
        baselines = [usual_face(theirs, emotion) for emotion in UNTROUBLED]
        baselines += [usual_face(theirs, "happy", strong=True), usual_face(theirs, samples=2)]
        for observed in theirs:
            emotion = observed.clip.emotion
            weight = weights.get(emotion, recipe.other_emotions_weight)
            episodes.append(
                Episode(actor, emotion == "fearful", observed.samples, baselines, weight)
            )
    return episodes

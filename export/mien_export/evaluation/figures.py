"""Every figure in docs/figures.md that needs data."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import JsonValue

from mien.analysis.bundle import Bundle
from mien.common.errors import MienError
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, read_ravdess
from mien_export.datasets.read import read_dataset
from mien_export.evaluation import anxiety, expression, states
from mien_export.evaluation.episodes import cascades_by_person
from mien_export.evaluation.head_pose import pointing04
from mien_export.evaluation.reels import reels
from mien_export.evaluation.search_speed import search_speed
from mien_export.evaluation.spoilt_crops import spoilt_crops
from mien_export.recipes.recipe import Recipe
from mien_export.training.cascade.acted import acted_episodes
from mien_export.training.cascade.fit import fit_cascade
from mien_export.training.clip_samples import observe_clips

log = logging.getLogger(__name__)
PARTS = ("crops", "camera", "face", "anxiety")


def evaluate(
    bundle: Bundle, recipe: Recipe, data: Path, cache: Path, parts: list[str]
) -> Iterator[tuple[str, JsonValue]]:
    dataset = read_dataset(recipe.data, data, bundle.features.crop_format)
    if dataset.labels != bundle.classifier.labels:
        raise MienError("the bundle has other labels than the data; give its RECIPE= and BUNDLE=")
    clips = (
        read_ravdess(recipe.ravdess.folder(data)) if bundle.cascade and parts != ["crops"] else []
    )
    observed = observe_clips(clips, bundle.features, cache)
    yield "bundle", bundle.sha256
    if "crops" in parts:
        yield f"expression, {recipe.data.kind} crops", expression.crops(bundle, dataset)
        yield "expression, the same crops spoilt", spoilt_crops(bundle, dataset, cache)
        yield "the classifier's speed", search_speed(bundle, recipe, dataset, cache)
    if "camera" in parts:
        if bundle.camera:
            acted = expression.acted_clips(bundle, observed, dataset, recipe.camera, cache)
            yield "expression, RAVDESS clips, by actor", acted
        yield "expression, PEDFE clips", expression.pedfe(bundle, data / "pedfe")
        yield "read as neutral", expression.at_rest(bundle, data)
    if "face" in parts:
        yield "head pose, Pointing'04 within 45°", pointing04(bundle, data / "pointing04")
        yield "states against neutral, AUC on crops", states.on_crops(dataset)
        yield (
            "states against neutral, AUC on RAVDESS",
            states.on_clips(observed) if observed else None,
        )
    if "anxiety" in parts and bundle.cascade:
        known = [o for o in observed if o.clip.actor not in HELD_OUT_ACTORS]
        fit = partial(fit_cascade, recipe=recipe.cascade, seed=recipe.seed)
        cascades = dict.fromkeys(sorted({clip.actor for clip in clips}), bundle.cascade)
        cascades |= cascades_by_person(acted_episodes(known, recipe.cascade), fit)
        scored = anxiety.scored_episodes(observed, recipe.cascade)
        yield "anxiety, RAVDESS clips, by actor", anxiety.single_clips(cascades, scored)
        yield "anxiety, PEDFE clips", anxiety.pedfe(bundle, bundle.cascade, data / "pedfe")
        yield "alerts, RAVDESS reels, by actor", reels(cascades, observed, bundle, cache)

"""`make eval`: every figure in docs/figures.md that needs data, in parts that can run alone."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path

from pydantic import JsonValue

from mien.analysis.anxiety.grid import STATES
from mien.analysis.bundle import Bundle
from mien.common.errors import MienError
from mien_export.datasets.fairface import read_fairface
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, Clip, read_ravdess
from mien_export.datasets.read import read_dataset
from mien_export.evaluation import expression, states
from mien_export.evaluation.acted_expression import ActedExpression
from mien_export.evaluation.alerts import clips, corrections, reels, resting, scenes
from mien_export.evaluation.alerts.folds import Cascades, cascades_by_person
from mien_export.evaluation.alerts.unacted import unacted
from mien_export.evaluation.expression_delay import expression_delay
from mien_export.evaluation.groups import by_group
from mien_export.evaluation.head_pose import pointing04
from mien_export.evaluation.migration import migrated_features
from mien_export.evaluation.readability import readability
from mien_export.evaluation.search_speed import search_speed
from mien_export.evaluation.spoilt_crops import spoilt_crops
from mien_export.recipes.recipe import Recipe
from mien_export.training.cascade.acted import acted_episodes, fit_acted_cascade
from mien_export.training.footage.acted import observe_clips
from mien_export.training.footage.performances import Performance, acted_performances
from mien_export.training.footage.recorder import Recorder
from mien_export.training.footage.sources import Footage

# A title, and the figures under it.
Findings = Iterator[tuple[str, JsonValue]]


class Evaluation:
    """What several parts need is made once, when the first of them asks for it."""

    def __init__(self, bundle: Bundle, recipe: Recipe, data: Path, cache: Path) -> None:
        self._bundle = bundle
        self._recipe = recipe
        self._data = data
        self._cache = cache
        self._recorder = Recorder(bundle.features.crop_format, cache)
        self._dataset = read_dataset(recipe.data, data, bundle.features.crop_format)
        if self._dataset.labels != bundle.classifier.labels:
            raise MienError(
                "the bundle has other labels than the data; give its RECIPE= and BUNDLE="
            )

    def crops(self) -> Findings:
        bundle = self._bundle
        dataset = self._dataset
        yield f"expression, {self._recipe.data.kind} crops", expression.crops(bundle, dataset)
        yield "expression, the same crops spoilt", spoilt_crops(bundle, dataset, self._cache)
        yield "the classifier's speed", search_speed(bundle, self._recipe, dataset, self._cache)

    def camera(self) -> Findings:
        bundle = self._bundle
        if bundle.camera:
            acted = ActedExpression(bundle, self._dataset, self._recipe.camera, self._cache)
            performances = self._trained_on + self._held_out
            migrated = migrated_features(bundle, self._clips, self._recorder, self._cache)
            yield "expression, RAVDESS clips, by actor", acted.figures(performances, migrated)
        pedfe_clips = expression.pedfe_clips(self._data / "pedfe")
        yield "expression, PEDFE clips", expression.labelled_clips(bundle, pedfe_clips)
        yield "a change of expression, PEDFE clips", expression_delay(bundle, list(pedfe_clips))
        second_cast = expression.javanese_clips(self._data / "javanese")
        yield "expression, the second cast", expression.labelled_clips(bundle, second_cast)
        yield "read as neutral", expression.at_rest(bundle, self._data)

    def face(self) -> Findings:
        folder = self._data / "pointing04"
        yield "head pose, Pointing'04 within 45°", pointing04(self._bundle, folder)
        yield "states against neutral, AUC on crops", states.on_crops(self._dataset)
        if self._bundle.cascade:
            observed = observe_clips(self._clips, self._bundle.features, self._recorder)
            by_clip = {seen.clip: seen.samples[:, STATES] for seen in observed}
            yield "states against neutral, AUC on RAVDESS", states.on_clips(by_clip)

    def anxiety(self) -> Findings:
        bundle = self._bundle
        if bundle.cascade is None:
            return
        scored = clips.scored_clips(self._trained_on + self._held_out, self._recipe.cascade)
        yield "anxiety, RAVDESS clips, by actor", clips.single_clips(self._cascades, scored)
        yield "anxiety, PEDFE clips", clips.pedfe(bundle, bundle.cascade, self._data / "pedfe")
        recorded = reels.record_reels(self._clips, bundle.features, self._recorder)
        yield "alerts, RAVDESS reels, by actor", reels.reel_figures(recorded, self._cascades)

    def scenes(self) -> Findings:
        if self._bundle.cascade:
            recorded = scenes.record_scenes(self._clips, self._bundle.features, self._recorder)
            yield "alerts, scenes, by actor", scenes.scene_figures(recorded, self._cascades)

    def teaching(self) -> Findings:
        bundle = self._bundle
        if bundle.cascade is None:
            return
        rooms = self._recipe.cascade.rooms
        sittings = corrections.record_sittings(self._clips, rooms, bundle.features, self._recorder)
        yield "marked alerts, by actor", corrections.correction_figures(sittings, self._cascades)
        actors = resting.actors(self._clips, bundle, self._cascades)
        yield "resting faces, by actor", resting.resting_figures(actors)
        second_cast = resting.second_cast(self._data / "javanese", bundle)
        yield "resting faces, the second cast", resting.resting_figures(second_cast)

    def unacted(self) -> Findings:
        yield "un-acted video", unacted(self._bundle, self._data / "unacted")

    def groups(self) -> Findings:
        yield "FairFace, by group", by_group(self._bundle, read_fairface(self._data))
        yield "covers, FairFace", readability(read_fairface(self._data))

    @cached_property
    def _clips(self) -> list[Clip]:
        return read_ravdess(self._recipe.ravdess.folder(self._data))

    @cached_property
    def _trained_on(self) -> list[Performance]:
        footage = Footage.find(self._recipe, self._data)
        return footage.performances(self._bundle.features, self._bundle.classifier, self._recorder)

    @cached_property
    def _held_out(self) -> list[Performance]:
        held_out = [clip for clip in self._clips if clip.actor in HELD_OUT_ACTORS]
        return acted_performances(observe_clips(held_out, self._bundle.features, self._recorder))

    @cached_property
    def _cascades(self) -> Cascades:
        """The held-out actors get the bundle's own."""
        recipe = self._recipe
        fit = partial(fit_acted_cascade, recipe=recipe.cascade, seed=recipe.seed)
        cascades = cascades_by_person(acted_episodes(self._trained_on, recipe.cascade), fit)
        if self._bundle.cascade:
            cascades |= dict.fromkeys(HELD_OUT_ACTORS, self._bundle.cascade)
        return cascades


PARTS: dict[str, Callable[[Evaluation], Findings]] = {
    "crops": Evaluation.crops,
    "camera": Evaluation.camera,
    "face": Evaluation.face,
    "anxiety": Evaluation.anxiety,
    "scenes": Evaluation.scenes,
    "teaching": Evaluation.teaching,
    "unacted": Evaluation.unacted,
    "groups": Evaluation.groups,
}

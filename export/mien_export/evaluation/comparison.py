"""`make compare`: the cascade against its rivals, each modality alone, and each stage's work."""

import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, JsonValue, ValidationError

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.bundle import Bundle
from mien.common.arrays import Bools, Floats
from mien.common.errors import MienError
from mien.common.files import PUBLIC, replacing
from mien_export.evaluation import states
from mien_export.evaluation.alerts.clips import clip_accuracies, scored_clips, standardized_windows
from mien_export.evaluation.alerts.folds import Cascades, cascades_by_person
from mien_export.evaluation.timing import mean_ms
from mien_export.recipes.recipe import Recipe
from mien_export.training.cascade import tuning
from mien_export.training.cascade.acted import acted_episodes, fit_acted_cascade
from mien_export.training.cascade.episodes import Episode
from mien_export.training.cascade.fit import (
    EVERYTHING,
    MOTION,
    STAGE_FEATURES,
    STATES_ALONE,
)
from mien_export.training.footage.performances import UNTROUBLED
from mien_export.training.footage.recorder import Recorder
from mien_export.training.footage.sources import Footage

log = logging.getLogger(__name__)
FOLDS = 4
# Standardized windows, each with the cascade that may judge it.
_Windows = list[tuple[Cascade, Floats]]


class _Method(NamedTuple):
    tuner: tuning.Tuner = tuning.by_swarm
    fitness: str = "folds"
    feature_mask: Bools = EVERYTHING


DEFAULT = "PSO, fitness from folds by person"
RIVALS = {
    DEFAULT: _Method(),
    "PSO, fitness the count of support vectors": _Method(fitness="support_vectors"),
    "grid search, as many fits": _Method(tuning.by_grid),
    "untuned RBF SVM": _Method(tuning.untuned),
    "PCA-RBF": _Method(tuning.pca_rbf),
    "PCA-SVM": _Method(tuning.pca_linear),
    "PSO, the face's states alone": _Method(feature_mask=STATES_ALONE),
    "PSO, the head's motion alone": _Method(feature_mask=MOTION),
    "PSO, both, without expression": _Method(feature_mask=STATES_ALONE | MOTION),
}


class Rival(BaseModel):
    figures: dict[str, JsonValue]


class StageWork(BaseModel):
    calm_dismissed: float
    fear_missed: float


class Comparison(BaseModel):
    """What `make compare` found. `drift` has each state's change at each of `pans_deg`."""

    people: int
    rivals: dict[str, Rival]
    stages: list[StageWork]
    calm_time_share: float
    pans_deg: tuple[int, ...]
    drift: dict[str, list[float]]


def _stage_work(calm: _Windows, fear: _Windows) -> list[StageWork]:
    def dismissed_by(stage: int, windows: _Windows) -> float:
        dismissals = [cascade.dismissal(window) for cascade, window in windows]
        count = sum(dismissal.stage == stage for dismissal in dismissals if dismissal)
        return round(count / len(windows), 4)

    return [
        StageWork(calm_dismissed=dismissed_by(stage, calm), fear_missed=dismissed_by(stage, fear))
        for stage in range(len(STAGE_FEATURES))
    ]


def _time_share(windows: _Windows) -> float:
    """The time of the whole cascade, as a share of the RBF stage's alone."""
    times_ms = mean_ms(
        {
            "all": lambda pair: pair[0].logit(pair[1]),
            "rbf": lambda pair: pair[0].last_logits(pair[1][None]),
        },
        windows,
    )
    return round(times_ms["all"] / times_ms["rbf"], 3)


def _fit_in_folds(method: _Method, episodes: list[Episode], recipe: Recipe) -> Cascades:
    settings = recipe.cascade.model_copy(update={"fitness": method.fitness})
    fit = partial(
        fit_acted_cascade,
        recipe=settings,
        seed=recipe.seed,
        tuner=method.tuner,
        feature_mask=method.feature_mask,
    )
    return cascades_by_person(episodes, fit, FOLDS)


def compare(bundle: Bundle, recipe: Recipe, data: Path, cache: Path) -> Comparison:
    footage = Footage.find(recipe, data)
    recorder = Recorder(bundle.features.crop_format, cache)
    performances = footage.performances(bundle.features, bundle.classifier, recorder)
    episodes = acted_episodes(performances, recipe.cascade)
    clips = scored_clips(performances, recipe.cascade)

    fitted = {}
    rivals = {}
    for name, method in RIVALS.items():
        log.info("%s", name)
        fitted[name] = _fit_in_folds(method, episodes, recipe)
        figures = clip_accuracies(fitted[name], clips)
        rivals[name] = Rival(figures=figures)

    calm = standardized_windows(fitted[DEFAULT], clips, UNTROUBLED)
    fear = standardized_windows(fitted[DEFAULT], clips, ("fearful",))
    return Comparison(
        people=len(footage.actors),
        rivals=rivals,
        stages=_stage_work(calm, fear),
        calm_time_share=_time_share(calm),
        pans_deg=states.PANS_DEG,
        drift=states.drift(data / "pointing04"),
    )


def write_comparison(comparison: Comparison, name: str, folder: Path) -> None:
    with replacing(folder / f"{name}.comparison.json", PUBLIC) as file:
        file.write(comparison.model_dump_json(indent=1).encode() + b"\n")


def read_comparison(name: str, folder: Path) -> Comparison | None:
    path = folder / f"{name}.comparison.json"
    try:
        return Comparison.model_validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError as error:
        raise MienError(f"{path}: damaged; delete it, and run `make compare`") from error

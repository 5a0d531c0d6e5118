"""`make compare`: the cascade against its rivals, each modality alone, and each stage's work."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel, JsonValue, ValidationError

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.bundle import Bundle
from mien.common.arrays import Bools
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, read_ravdess
from mien_export.evaluation import states
from mien_export.evaluation.anxiety import clip_accuracies, scored_episodes
from mien_export.evaluation.episodes import cascades_by_person, standardized
from mien_export.evaluation.timing import mean_ms
from mien_export.recipes.recipe import Recipe
from mien_export.training.cascade import tuning
from mien_export.training.cascade.acted import UNTROUBLED, acted_episodes
from mien_export.training.cascade.examples import Episode
from mien_export.training.cascade.fit import EVERYTHING, LANDMARKS, MOTION, fit_cascade
from mien_export.training.clip_samples import observe_clips

log = logging.getLogger(__name__)
FOLDS = 4
FACE = LANDMARKS & ~MOTION
# A tuner, the swarm's fitness, and the features seen.
RIVALS: dict[str, tuple[tuning.Tuner, str, Bools]] = {
    "PSO, fitness from folds by person": (tuning.by_swarm, "folds", EVERYTHING),
    "PSO, fitness the count of support vectors": (tuning.by_swarm, "support_vectors", EVERYTHING),
    "grid search, as many fits": (tuning.by_grid, "folds", EVERYTHING),
    "untuned RBF SVM": (tuning.untuned, "folds", EVERYTHING),
    "PCA-RBF": (tuning.pca_rbf, "folds", EVERYTHING),
    "PCA-SVM": (tuning.pca_linear, "folds", EVERYTHING),
    "PSO, the face's states alone": (tuning.by_swarm, "folds", FACE),
    "PSO, the head's motion alone": (tuning.by_swarm, "folds", MOTION),
    "PSO, both, without expression": (tuning.by_swarm, "folds", LANDMARKS),
}


class Rival(BaseModel):
    figures: dict[str, JsonValue]
    support_vectors: int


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


def _stage_work(
    cascades: dict[int, Cascade], scored: list[tuple[str, Episode]]
) -> tuple[list[StageWork], float]:
    """And the time of the whole cascade on calm windows, as a share of the RBF stage's alone."""
    calm, fear = (
        [
            (cascades[e.person], w)
            for emotion, e in scored
            if emotion in chosen
            for w in standardized(cascades[e.person], e)
        ]
        for chosen in (UNTROUBLED, ("fearful",))
    )
    stages = [np.array([(c.dismissal(w) or (-1,))[0] for c, w in rows]) for rows in (calm, fear)]
    work = [
        StageWork(
            calm_dismissed=round(np.mean(stages[0] == s), 4),
            fear_missed=round(np.mean(stages[1] == s), 4),
        )
        for s in range(len(calm[0][0].dismiss_below))
    ]
    times_ms = mean_ms(
        {
            "all": lambda pair: pair[0].logit(pair[1]),
            "rbf": lambda pair: pair[0].last_logits(pair[1][None]),
        },
        calm,
    )
    return work, round(times_ms["all"] / times_ms["rbf"], 3)


def compare(bundle: Bundle, recipe: Recipe, data: Path, cache: Path) -> Comparison:
    clips = [c for c in read_ravdess(recipe.ravdess.folder(data)) if c.actor not in HELD_OUT_ACTORS]
    observed = observe_clips(clips, bundle.features, cache)
    episodes, scored = (
        acted_episodes(observed, recipe.cascade),
        scored_episodes(observed, recipe.cascade),
    )
    fitted = {}
    for name, (tuner, fitness, seen) in RIVALS.items():
        log.info("%s", name)
        settings = recipe.cascade.model_copy(update={"fitness": fitness})
        fit = partial(fit_cascade, recipe=settings, seed=recipe.seed, tuner=tuner, seen=seen)
        fitted[name] = cascades_by_person(episodes, fit, FOLDS)
    rivals = {
        name: Rival(
            figures=clip_accuracies(cascades, scored),
            support_vectors=round(np.mean([len(c.support_vectors) for c in cascades.values()])),
        )
        for name, cascades in fitted.items()
    }
    stages, time_share = _stage_work(next(iter(fitted.values())), scored)
    return Comparison(
        people=len({clip.actor for clip in clips}),
        rivals=rivals,
        stages=stages,
        calm_time_share=time_share,
        pans_deg=states.PANS_DEG,
        drift=states.drift(data / "pointing04"),
    )


def write_comparison(comparison: Comparison, name: str, folder: Path) -> None:
    with replacing(folder / f"{name}.comparison.json") as file:
        file.write(comparison.model_dump_json(indent=1).encode() + b"\n")


def read_comparison(name: str, folder: Path) -> Comparison | None:
    path = folder / f"{name}.comparison.json"
    try:
        return Comparison.model_validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError as error:
        raise MienError(f"{path}: damaged; delete it, and run `make compare`") from error

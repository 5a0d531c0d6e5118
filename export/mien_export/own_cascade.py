"""`make cascade`: a bundle whose cascade has learnt from the user's own labelled videos."""

import json
import logging
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from mien.analysis.bundle import Bundle, Description, write_bundle
from mien.common.files import PUBLIC, replacing
from mien_export.evaluation.alerts.folds import by_person
from mien_export.evaluation.counts import Figures
from mien_export.recipes.recipe import Recipe
from mien_export.training.cascade.fit import fit_cascade
from mien_export.training.cascade.span_episodes import episodes_of
from mien_export.training.cascade.spans import read_spans

log = logging.getLogger(__name__)


def train_own_cascade(
    base: Bundle, recipe: Recipe, videos: Path, table: Path, dist: Path
) -> Figures:
    """Writes the bundle and its figures into `dist`, named after the table."""
    episodes, names = episodes_of(read_spans(table, videos), table, base)
    # The recipe doubts motion because actors exaggerate it. The user's own people do not.
    settings = recipe.cascade.model_copy(update={"motion_weight": 1.0})
    log.info("testing on each of %d people with a cascade that never saw them", len(names))
    figures = by_person(episodes, names, settings, recipe.seed)
    log.info("training on all of them")
    cascade, _ = fit_cascade(episodes, settings, recipe.seed)

    name = f"{table.stem}-cascade"
    # Without the people's names: a bundle is copied to devices.
    description = _described(base.description, name, len(names), figures["all"])
    dist.mkdir(parents=True, exist_ok=True)
    with (
        replacing(dist / f"{name}.mien", PUBLIC) as made,
        replacing(dist / f"{name}.json") as report,
    ):
        write_bundle(replace(base, description=description, cascade=cascade), made)
        report.write(json.dumps(figures, indent=2, ensure_ascii=False).encode())
    log.info("wrote %s", dist / f"{name}.mien")
    return figures


def _described(base: Description, name: str, people: int, figures: JsonValue) -> Description:
    provenance = [line for line in base.provenance if not line.startswith("Cascade:")]
    return Description(
        name=name,
        provenance=[*provenance, f"Cascade: the user's own labelled spans, of {people} people."],
        terms=f"{base.terms}\nThe terms of the user's own videos apply.",
        figures=base.figures | {"cascade": figures},
    )

"""`make train`: from the data sets to export/trained."""

import logging
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.features import Features, Part
from mien_export.datasets.faces import Dataset
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, Clip, read_ravdess
from mien_export.datasets.read import read_dataset
from mien_export.packing.compress import calibrated, make_model
from mien_export.packing.embeddings import bank_examples, fit_projection, fused, projected
from mien_export.packing.parts import int8_networks, with_words
from mien_export.packing.quantize import averaged_faces
from mien_export.packing.terms import Ingredients, provenance_and_terms
from mien_export.packing.trained import AveragedFaces, Record, Trained, write_trained
from mien_export.recipes.recipe import BOVW, Recipe
from mien_export.training.camera import covers_the_clips, fit_correction, read_clips
from mien_export.training.camera_faces import measure_clips
from mien_export.training.cascade.acted import acted_episodes, check_clips
from mien_export.training.cascade.fit import fit_cascade
from mien_export.training.clip_samples import observe_clips
from mien_export.training.networks import distributed as team
from mien_export.training.networks.learn import Learnt, learn_networks
from mien_export.training.networks.start import origin_of
from mien_export.training.vocabulary import check_enough_faces, learn_vocabulary

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Sources:
    recipe: Recipe
    dataset: Dataset
    clips: list[Clip]
    cache: Path


def _read_sources(recipe: Recipe, data: Path | None, cache: Path) -> _Sources:
    """All that can be wrong with the data is found here, before the long stage starts."""
    dataset, clips = read_dataset(recipe.data, data, recipe.crop_format), []
    if BOVW in recipe.features.parts:
        check_enough_faces(recipe.bovw, int(dataset.train.agreed.sum()))
    if recipe.ravdess.use:
        clips = [
            c for c in read_ravdess(recipe.ravdess.folder(data)) if c.actor not in HELD_OUT_ACTORS
        ]
        check_clips(clips)
        log.info("measuring the faces in %d clips", len(clips))
        paths = [clip.path for clip in clips][team.rank() :: team.size()]
        deque(measure_clips(paths, dataset.crop_format, cache), maxlen=0)
    return _Sources(recipe, dataset, clips, cache)


def _embed(sources: _Sources, parts: tuple[Part, ...]) -> tuple[Features, WholeBank, WholeBank]:
    """The features, the bank, and the validation faces as a bank of their own."""
    recipe, dataset, cache = sources.recipe, sources.dataset, sources.cache
    with_mirror = recipe.features.flips == "average"
    embeddings, labels = bank_examples(parts, dataset.train, recipe.features.flips, cache)
    projection = fit_projection(embeddings, recipe.features.dimensions, recipe.seed)
    held = (
        fused(parts, dataset.validation.crops, cache, with_mirror=with_mirror),
        dataset.validation.labels,
    )
    bank, validation = (
        WholeBank(projected(projection, rows).astype(np.float16), classes.astype(np.uint8))
        for rows, classes in ((embeddings, labels), held)
    )
    return Features(dataset.crop_format, parts, with_mirror, projection), bank, validation


def _record(sources: _Sources, learnt: dict[str, Learnt], folder: Path) -> Record:
    recipe, dataset = sources.recipe, sources.dataset
    origins = [found.record for n in recipe.fused_networks if (found := origin_of(n, folder))]
    actors = sorted({clip.actor for clip in sources.clips})
    networks = {name: network.record for name, network in learnt.items()}
    used = Ingredients(
        bank_faces=int(dataset.train.agreed.sum()),
        networks=networks,
        origins=origins,
        actors=actors,
        has_correction=covers_the_clips(dataset.labels),
    )
    provenance, terms = provenance_and_terms(recipe, used)
    return Record(
        recipe=recipe.training_identity(),
        labels=dataset.labels,
        crop_format=dataset.crop_format,
        networks=networks,
        provenance=provenance,
        terms=terms,
    )


def _after_the_networks(sources: _Sources, learnt: dict[str, Learnt], folder: Path) -> Trained:
    recipe, dataset, cache = sources.recipe, sources.dataset, sources.cache
    weights, web = {name: pair[1] for name, pair in learnt.items()}, dataset.train.with_majority()
    faces = AveragedFaces(*(averaged_faces(f, recipe.seed) for f in (web, dataset.validation)))
    vocabulary = camera = cascade = swarm = None
    if BOVW in recipe.features.parts:
        log.info("learning the visual words")
        vocabulary = learn_vocabulary(recipe.bovw, web.crops, recipe.seed, cache)
    log.info("embedding the bank with the pruned int8 networks")
    networks = int8_networks(recipe, weights, faces.calibration)
    features, bank, validation = _embed(sources, with_words(networks, vocabulary, recipe))
    if observed := observe_clips(sources.clips, features, cache):
        if covers_the_clips(dataset.labels):
            log.info("fitting the camera's correction")
            classifier, logits = calibrated(dataset.labels, make_model(bank, recipe), validation)
            readings = read_clips(classifier, observed)
            camera = fit_correction(readings, validation, logits, recipe.camera)
        log.info("fitting the cascade, and tuning its last stage")
        cascade, swarm = fit_cascade(
            acted_episodes(observed, recipe.cascade), recipe.cascade, recipe.seed
        )
    record = _record(sources, learnt, folder).model_copy(update={"swarm": swarm})
    return Trained(
        record, weights, vocabulary, features.projection, bank, validation, camera, cascade, faces
    )


def train(name: str, recipe: Recipe, data: Path | None, folder: Path, cache: Path) -> None:
    """Under torchrun every process trains the networks, and the first does the rest alone."""
    with team.joined():
        is_leader = team.rank() == 0
        if not is_leader:
            logging.disable(logging.WARNING)
        sources = _read_sources(recipe, data, cache)
        learnt = learn_networks(recipe, sources.dataset, folder, cache, data)
    if is_leader:
        write_trained(_after_the_networks(sources, learnt, folder), name, folder)
        log.info("wrote %s; `make export` turns it into a bundle", folder / f"{name}.json")

"""`make train`: from the data sets to export/trained."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.camera import CameraCorrection
from mien.analysis.expression.features import Features, Part
from mien.common.arrays import Floats, Ints
from mien_export.datasets.faces import Dataset
from mien_export.datasets.read import read_dataset
from mien_export.packing.compress import calibrated, make_model
from mien_export.packing.embeddings import bank_examples, features_of, fit_projection, projected
from mien_export.packing.int8_trial import try_int8
from mien_export.packing.parts import final_networks, quantized, with_words
from mien_export.packing.quantize import averaged_faces
from mien_export.packing.terms import Ingredients, provenance_and_terms
from mien_export.packing.trained import (
    AveragedFaces,
    OwnFiles,
    Record,
    SwarmRecord,
    Trained,
    write_trained,
)
from mien_export.recipes.recipe import BOVW, Recipe
from mien_export.training.camera import covers_the_clips, fit_correction, read_clips
from mien_export.training.cascade.acted import acted_episodes, fit_acted_cascade
from mien_export.training.footage.recorder import Recorder
from mien_export.training.footage.sources import Footage
from mien_export.training.networks import distributed
from mien_export.training.networks.learn import Learnt, learn_networks
from mien_export.training.networks.start import origin_of
from mien_export.training.users_networks import check_users_networks
from mien_export.training.vocabulary import check_enough_faces, learn_vocabulary

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Sources:
    """Without `footage`, the bundle gets no camera correction and no cascade."""

    recipe: Recipe
    dataset: Dataset
    footage: Footage | None
    cache: Path


class _Embedded(NamedTuple):
    features: Features
    bank: WholeBank
    validation: WholeBank


class _FromFootage(NamedTuple):
    camera: CameraCorrection | None = None
    cascade: Cascade | None = None
    swarm: SwarmRecord | None = None


def train(
    name: str,
    recipe: Recipe,
    data: Path | None,
    folder: Path,
    cache: Path,
    learn_own_files: Callable[[], OwnFiles] | None = None,
) -> None:
    """Under torchrun every process trains the networks, and the first does the rest alone."""
    with distributed.joined():
        is_leader = distributed.rank() == 0
        if not is_leader:
            logging.disable(logging.WARNING)
        check_users_networks(recipe)
        sources = _read_sources(recipe, data, cache)
        if is_leader and sources.footage:
            sources.footage.record(Recorder(sources.dataset.crop_format, cache))
        own_files = learn_own_files() if is_leader and learn_own_files else None
        learnt = learn_networks(recipe, sources.dataset, folder, cache, data)
    if is_leader:
        trained = _after_the_networks(sources, learnt, folder)
        write_trained(replace(trained, own_files=own_files), name, folder)
        log.info("wrote %s; `make export` turns it into a bundle", folder / f"{name}.json")


def _read_sources(recipe: Recipe, data: Path | None, cache: Path) -> _Sources:
    """What can be wrong with the data is found before the long stage starts."""
    dataset = read_dataset(recipe.data, data, recipe.crop_format)
    if BOVW in recipe.features.parts:
        check_enough_faces(recipe.bovw, int(dataset.train.agreed.sum()))
    footage = Footage.find(recipe, data) if recipe.ravdess.use else None
    return _Sources(recipe, dataset, footage, cache)


def _after_the_networks(sources: _Sources, learnt: dict[str, Learnt], folder: Path) -> Trained:
    recipe = sources.recipe
    bank_faces = sources.dataset.train.with_majority()
    faces = AveragedFaces(
        calibration=averaged_faces(bank_faces, recipe.seed),
        check=averaged_faces(sources.dataset.validation, recipe.seed),
    )
    vocabulary = None
    if BOVW in recipe.features.parts:
        log.info("learning the visual words")
        vocabulary = learn_vocabulary(recipe.bovw, bank_faces.crops, recipe.seed, sources.cache)

    weights = {name: network.weights for name, network in learnt.items()}
    trials = try_int8(recipe, weights, sources.dataset, faces.check)
    log.info("embedding the bank with the networks as the device runs them")
    networks = [
        quantized(network.in_float(), faces.calibration, trials.files, trials.against)
        for network in final_networks(recipe, weights)
    ]
    embedded = _embed(sources, with_words(networks, vocabulary, recipe))
    from_footage = _learn_from_footage(sources, embedded)
    record = _record(sources, learnt, folder, from_footage)
    return Trained(
        record=record.model_copy(update={"against_int8": trials.against}),
        weights=weights,
        vocabulary=vocabulary,
        projection=embedded.features.projection,
        bank=embedded.bank,
        validation=embedded.validation,
        camera=from_footage.camera,
        cascade=from_footage.cascade,
        faces=faces,
        int8_files=trials.files,
    )


def _embed(sources: _Sources, parts: tuple[Part, ...]) -> _Embedded:
    wanted = sources.recipe.features
    dataset = sources.dataset
    embeddings, labels = bank_examples(parts, dataset.train, wanted.flips, sources.cache)
    projection = fit_projection(embeddings, wanted.dimensions, sources.recipe.seed)
    features = Features(dataset.crop_format, parts, wanted.flips == "average", projection)
    validation_rows = features_of(features, dataset.validation.crops, sources.cache)
    return _Embedded(
        features=features,
        bank=_whole_bank(projected(projection, embeddings), labels),
        validation=_whole_bank(validation_rows, dataset.validation.labels),
    )


def _whole_bank(rows: Floats, labels: Ints) -> WholeBank:
    return WholeBank(rows.astype(np.float16), labels.astype(np.uint8))


def _learn_from_footage(sources: _Sources, embedded: _Embedded) -> _FromFootage:
    if sources.footage is None:
        return _FromFootage()
    recipe = sources.recipe
    labels = sources.dataset.labels
    model = make_model(embedded.bank, recipe)
    classifier, validation_logits = calibrated(labels, model, embedded.validation)
    recorder = Recorder(sources.dataset.crop_format, sources.cache)
    performances = sources.footage.performances(embedded.features, classifier, recorder)

    camera = None
    if covers_the_clips(labels):
        log.info("fitting the camera's correction")
        readings = read_clips(classifier, performances)
        camera = fit_correction(readings, embedded.validation, validation_logits, recipe.camera)

    log.info("fitting the cascade, and tuning its last stage")
    episodes = acted_episodes(performances, recipe.cascade)
    cascade, swarm = fit_acted_cascade(episodes, recipe.cascade, recipe.seed)
    return _FromFootage(camera, cascade, swarm)


def _record(
    sources: _Sources, learnt: dict[str, Learnt], folder: Path, from_footage: _FromFootage
) -> Record:
    recipe = sources.recipe
    footage = sources.footage
    origins = [origin_of(network, folder) for network in recipe.fused_networks]
    networks = {name: network.record for name, network in learnt.items()}
    used = Ingredients(
        bank_faces=int(sources.dataset.train.agreed.sum()),
        networks=networks,
        origins=[origin.record for origin in origins if origin],
        actors=footage.actors if footage else [],
        everyday_photos=len(footage.photos) if footage else 0,
        has_correction=from_footage.camera is not None,
    )
    provenance, terms = provenance_and_terms(recipe, used)
    return Record(
        recipe=recipe.training_identity(),
        labels=sources.dataset.labels,
        crop_format=sources.dataset.crop_format,
        networks=networks,
        folder_key=recipe.data.folder_key,
        swarm=from_footage.swarm,
        provenance=provenance,
        terms=terms,
    )

"""`make export`: from export/trained to a bundle that has been read back and checked."""

import io
import logging
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle, Description, read_bundle, write_bundle
from mien.analysis.expression.bank import Bank
from mien.analysis.expression.classifier import LocalModel
from mien.analysis.expression.features import Features, NetworkPart
from mien.common.errors import MienError
from mien_export.common.files import write_together
from mien_export.datasets.faces import Dataset
from mien_export.evaluation.steps import StepMeter
from mien_export.networks.history import History
from mien_export.packing.agreement import enforce, measure_agreement
from mien_export.packing.compress import calibrated, make_model
from mien_export.packing.parts import FinalNetwork, final_networks, int8_networks, with_words
from mien_export.packing.terms import check_terms_are_trained
from mien_export.packing.trained import Record, Trained
from mien_export.packing.treatments import Treatment, treatment_of
from mien_export.recipes.recipe import Recipe
from mien_export.report.model import Report, Studies
from mien_export.report.page import render

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class ForTheReport:
    """None of it changes the bundle. With a `dataset`, each step's accuracy is measured."""

    cache: Path
    dataset: Dataset | None = None
    studies: Studies = field(default_factory=Studies)


def assemble(name: str, recipe: Recipe, trained: Trained, in_float: list[NetworkPart]) -> Bundle:
    record = trained.record
    networks = int8_networks(recipe, trained, in_float)
    features = Features(
        crop_format=record.crop_format,
        parts=with_words(networks, trained.vocabulary, recipe),
        with_mirror=recipe.features.flips == "average",
        projection=trained.projection,
    )
    model = make_model(trained.bank, recipe)
    classifier, logits = calibrated(record.labels, model, trained.validation)
    accuracy = float(np.mean(logits.argmax(axis=1) == trained.validation.labels))
    description = Description(
        name=name,
        provenance=record.provenance,
        terms=record.terms,
        figures={"validation_faces": len(logits), "validation_accuracy": round(accuracy, 4)},
    )
    bundle = Bundle(description, features, classifier, trained.camera, trained.cascade)
    if trained.own_files is None:
        return bundle
    return replace(bundle, face_files=trained.own_files.face, sample=trained.own_files.sample)


def _as_bytes(bundle: Bundle) -> bytes:
    buffer = io.BytesIO()
    write_bundle(bundle, buffer)
    return buffer.getvalue()


def _read_back(content: bytes, file_name: str) -> Bundle:
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / file_name
        draft.write_bytes(content)
        return read_bundle(draft)


def _bytes_a_face(bundle: Bundle) -> int | None:
    model = bundle.classifier.model
    if not isinstance(model, LocalModel):
        return None
    rows = model.bank.codes if isinstance(model.bank, Bank) else model.bank.features
    return int(rows[0].nbytes + model.bank.labels.itemsize)


def _trainings(
    recipe: Recipe, record: Record
) -> tuple[dict[str, History], dict[str, list[tuple[str, int]]]]:
    """The history and the phases of each network's training, and of each distillation."""
    recipes = {network.name: network for network in recipe.trained_networks}
    histories = {name: network.history for name, network in record.networks.items()}
    for name, network in record.networks.items():
        if network.distillation:
            recipes[f"{name}, distilled"] = recipe.students[name]
            histories[f"{name}, distilled"] = network.distillation.history
    phases: dict[str, list[tuple[str, int]]] = {
        name: [(phase.kind, phase.epochs) for phase in recipes[name].phases] for name in histories
    }
    return histories, phases


def _treatments(
    networks: list[FinalNetwork], bundle: Bundle, record: Record
) -> dict[str, Treatment]:
    parts = [part for part in bundle.features.parts if isinstance(part, NetworkPart)]
    return {
        part.name: treatment_of(network, part, record.against_int8.get(part.name))
        for network, part in zip(networks, parts, strict=True)
    }


def _check_was_trained_on(dataset: Dataset, recipe: Recipe, trained: Trained) -> None:
    if dataset.labels != trained.record.labels:
        raise MienError("DATA has other labels than the data that was trained on")
    # A new file shifts which of a folder's files are held back, and the bank has seen those.
    is_same_split = np.array_equal(dataset.validation.labels, trained.validation.labels)
    mirrorings = 2 if recipe.features.flips == "bank" else 1
    is_same_bank = mirrorings * dataset.train.agreed.sum() == len(trained.bank.labels)
    if recipe.data.kind == "folder" and not (is_same_split and is_same_bank):
        raise MienError(
            "the faces have changed since the training, so their accuracy would mislead; run"
            " `make train` again, or leave DATA out"
        )


def export(name: str, recipe: Recipe, trained: Trained, dist: Path, extras: ForTheReport) -> Path:
    """Writes the bundle and its report into `dist`, or raises MienError and leaves it alone."""
    if extras.dataset:
        _check_was_trained_on(extras.dataset, recipe, trained)
    check_terms_are_trained(recipe, trained.record)
    if trained.record.is_from_the_first_release:
        log.warning(
            "an earlier mien trained this; the recipe's [distillation], [camera] and [cascade]"
            " apply only after `make train`"
        )
    path = dist / f"{name}.mien"

    log.info("converting the networks, and compressing the bank")
    networks = final_networks(recipe, trained.weights)
    in_float = [network.in_float() for network in networks]
    content = _as_bytes(assemble(name, recipe, trained, in_float))
    bundle = _read_back(content, path.name)

    log.info("checking the bundle against the float model")
    agreement = measure_agreement(bundle, trained, recipe)
    enforce(recipe.budget, agreement)

    meter = StepMeter(recipe, trained, bundle, extras.dataset, extras.cache)
    histories, phases = _trainings(recipe, trained.record)
    report = Report(
        description=bundle.description,
        data_kind=recipe.data.kind,
        labels=trained.record.labels,
        bundle_bytes=len(content),
        bundle_sha256=bundle.sha256,
        bank_file=trained.record.files["bank"],
        bytes_a_face=_bytes_a_face(bundle),
        check_faces=len(trained.faces.check),
        budget=recipe.budget,
        agreement=agreement,
        treatments=_treatments(networks, bundle, trained.record),
        histories=histories,
        phases=phases,
        swarm=trained.record.swarm,
        **dict(meter.measure(in_float)),
        **dict(extras.studies),
    )
    files = {
        "report.html": render(report).encode(),
        "report.json": report.model_dump_json(indent=2).encode(),
        path.name: content,
    }
    write_together(dist, files)
    cosine = f"cosine {agreement.lowest_mean_cosine:.4f} with the float model"
    overlap = f"score overlap {agreement.score_overlap:.1%}"
    log.info("wrote %s (%.1f MB): %s, %s", path, len(content) / 1e6, cosine, overlap)
    return path

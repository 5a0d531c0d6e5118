"""`make export`: from export/trained to a bundle that has been read back and checked."""

import io
import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle, Description, read_bundle, write_bundle
from mien.analysis.expression.features import Features, NetworkPart
from mien.common.errors import MienError
from mien_export.common.files import write_together
from mien_export.datasets.faces import Dataset
from mien_export.packing.agreement import enforce, measure_agreement
from mien_export.packing.compress import calibrated, make_model
from mien_export.packing.parts import final_networks, int8_networks, with_words
from mien_export.packing.terms import check_terms_are_trained
from mien_export.packing.trained import Trained
from mien_export.recipes.recipe import Recipe
from mien_export.report.compile import Exported, ForTheReport, compile_report
from mien_export.report.page import render

log = logging.getLogger(__name__)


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


def _check_training(recipe: Recipe, trained: Trained, dataset: Dataset | None) -> None:
    if dataset:
        _check_was_trained_on(dataset, recipe, trained)
    check_terms_are_trained(recipe, trained.record)
    if trained.record.is_from_the_first_release:
        log.warning(
            "an earlier mien trained this; the recipe's [distillation], [camera] and [cascade]"
            " apply only after `make train`"
        )


def export(name: str, recipe: Recipe, trained: Trained, dist: Path, extras: ForTheReport) -> Path:
    """Writes the bundle and its report into `dist`, or raises MienError and leaves it alone."""
    _check_training(recipe, trained, extras.dataset)
    path = dist / f"{name}.mien"

    log.info("converting the networks, and compressing the bank")
    networks = final_networks(recipe, trained.weights)
    in_float = [network.in_float() for network in networks]
    content = _as_bytes(assemble(name, recipe, trained, in_float))
    bundle = _read_back(content, path.name)

    log.info("checking the bundle against the float model")
    agreement = measure_agreement(bundle, trained, recipe)
    enforce(recipe.budget, agreement)

    exported = Exported(bundle, len(content), networks, in_float, agreement)
    report = compile_report(recipe, trained, exported, extras)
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

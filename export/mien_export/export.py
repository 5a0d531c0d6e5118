"""`make export`: from export/trained to a bundle that has been read back and checked."""

import io
import logging
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle, Description, read_bundle, write_bundle
from mien.analysis.expression.bank import Bank
from mien.analysis.expression.classifier import LocalModel
from mien.analysis.expression.features import Features, NetworkPart
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.datasets.faces import Dataset
from mien_export.evaluation.steps import StepMeter
from mien_export.packing.agreement import enforce, measure_agreement
from mien_export.packing.compress import calibrated, make_model
from mien_export.packing.parts import in_float, with_words
from mien_export.packing.quantize import to_int8
from mien_export.packing.trained import Trained
from mien_export.recipes.recipe import Recipe
from mien_export.report.model import Report, Studies
from mien_export.report.page import render

log = logging.getLogger(__name__)


def assemble(name: str, recipe: Recipe, trained: Trained, pruned: list[NetworkPart]) -> Bundle:
    record, validation = trained.record, trained.validation
    networks = [to_int8(part, trained.faces.calibration) for part in pruned]
    parts = with_words(networks, trained.vocabulary, recipe)
    classifier, logits = calibrated(record.labels, make_model(trained.bank, recipe), validation)
    accuracy = float(np.mean(logits.argmax(axis=1) == validation.labels))
    description = Description(
        name=name,
        provenance=record.provenance,
        terms=record.terms,
        figures={"validation_faces": len(logits), "validation_accuracy": round(accuracy, 4)},
    )
    with_mirror = recipe.features.flips == "average"
    features = Features(record.crop_format, parts, with_mirror, trained.projection)
    return Bundle(description, features, classifier, trained.camera, trained.cascade)


def _read_back(made: Bundle) -> tuple[Bundle, bytes]:
    write_bundle(made, buffer := io.BytesIO())
    with tempfile.TemporaryDirectory() as folder:
        (draft := Path(folder) / f"{made.description.name}.mien").write_bytes(buffer.getvalue())
        return read_bundle(draft), buffer.getvalue()


def _bytes_a_face(bundle: Bundle) -> int | None:
    model = bundle.classifier.model
    if not isinstance(model, LocalModel):
        return None
    rows = model.bank.codes if isinstance(model.bank, Bank) else model.bank.features
    return int(rows[0].nbytes + model.bank.labels.itemsize)


def export(
    name: str,
    recipe: Recipe,
    trained: Trained,
    dist: Path,
    measured_on: tuple[Dataset | None, Path],
    studies: Studies,
) -> Path:
    """Writes the bundle and its report into `dist`, or raises MienError and leaves it alone.

    `measured_on` is the data for the report's accuracies, if any, and the cache for their stages.
    """
    dataset, cache = measured_on
    if dataset and dataset.labels != trained.record.labels:
        raise MienError("DATA has other labels than the data that was trained on")
    log.info("cutting the zeroed channels out, quantizing to int8, and compressing the bank")
    pruned = [in_float(net, trained.weights[net.name].final) for net in recipe.fused_networks]
    bundle, content = _read_back(assemble(name, recipe, trained, pruned))
    log.info("checking the bundle against the float model")
    enforce(recipe.budget, agreement := measure_agreement(bundle, trained, recipe))
    meter = StepMeter(recipe, trained, bundle, dataset, cache)
    steps, speedup = meter.steps(pruned, outcomes := meter.outcomes())
    report = Report(
        description=bundle.description,
        labels=trained.record.labels,
        bundle_bytes=len(content),
        bundle_sha256=bundle.sha256,
        bytes_a_face=_bytes_a_face(bundle),
        check_faces=len(trained.faces.check),
        budget=recipe.budget,
        agreement=agreement,
        steps=steps,
        pruning_speedup=speedup,
        outcomes=outcomes,
        histories={name: network.history for name, network in trained.record.networks.items()},
        phases={n.name: [(p.kind, p.epochs) for p in n.phases] for n in recipe.trained_networks},
        swarm=trained.record.swarm,
        **dict(studies),
    )
    files = {
        (path := dist / f"{name}.mien"): content,
        dist / "report.json": report.model_dump_json(indent=2).encode(),
        dist / "report.html": render(report).encode(),
    }
    dist.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for target, written in files.items():
            drafts.enter_context(replacing(target)).write(written)
    log.info(
        "wrote %s (%.1f MB): cosine %.4f with the float model, score overlap %.1f%%",
        *(path, len(content) / 1e6, agreement.lowest_mean_cosine, 100 * agreement.score_overlap),
    )
    return path

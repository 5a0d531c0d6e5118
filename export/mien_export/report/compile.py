"""Gathering and measuring what the report says of an export."""

from dataclasses import dataclass, field
from pathlib import Path

from mien.analysis.bundle import Bundle
from mien.analysis.expression.bank import Bank
from mien.analysis.expression.classifier import LocalModel
from mien.analysis.expression.features import NetworkPart
from mien_export.datasets.faces import Dataset
from mien_export.evaluation.steps import StepMeter
from mien_export.networks.history import History
from mien_export.packing.agreement import Agreement
from mien_export.packing.parts import FinalNetwork
from mien_export.packing.trained import Record, Trained
from mien_export.packing.treatments import Treatment, treatment_of
from mien_export.recipes.recipe import Recipe
from mien_export.report.model import Report, Studies


@dataclass(frozen=True, eq=False)
class ForTheReport:
    """None of it changes the bundle. With a `dataset`, each step's accuracy is measured."""

    cache: Path
    dataset: Dataset | None = None
    studies: Studies = field(default_factory=Studies)


@dataclass(frozen=True, eq=False)
class Exported:
    """A finished bundle, and its networks as they were stored and before int8."""

    bundle: Bundle
    size_bytes: int
    networks: list[FinalNetwork]
    in_float: list[NetworkPart]
    agreement: Agreement


def compile_report(
    recipe: Recipe, trained: Trained, exported: Exported, extras: ForTheReport
) -> Report:
    bundle = exported.bundle
    meter = StepMeter(recipe, trained, bundle, extras.dataset, extras.cache)
    histories, phases = _trainings(recipe, trained.record)
    return Report(
        description=bundle.description,
        data_kind=recipe.data.kind,
        labels=trained.record.labels,
        bundle_bytes=exported.size_bytes,
        bundle_sha256=bundle.sha256,
        bank_file=trained.record.files["bank"],
        bytes_a_face=_bytes_a_face(bundle),
        check_faces=len(trained.faces.check),
        budget=recipe.budget,
        agreement=exported.agreement,
        treatments=_treatments(exported.networks, bundle, trained.record),
        histories=histories,
        phases=phases,
        swarm=trained.record.swarm,
        **dict(meter.measure(exported.in_float)),
        **dict(extras.studies),
    )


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

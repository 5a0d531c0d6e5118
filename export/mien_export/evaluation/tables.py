"""`make tables`: the paper's comparison of parts and classifiers, on one data set."""

import logging
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from mien.analysis.expression.features import Part
from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.datasets.faces import Dataset
from mien_export.evaluation import exact
from mien_export.evaluation.timing import mean_ms
from mien_export.packing.compress import class_costs
from mien_export.packing.embeddings import Embeddings, bank_examples, fused
from mien_export.packing.parts import in_float, with_words
from mien_export.packing.quantize import to_int8
from mien_export.packing.trained import Trained
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import BOVW, Recipe
from mien_export.report import paper
from mien_export.report.model import Cell, Column
from mien_export.training.vocabulary import check_enough_faces, learn_vocabulary

log = logging.getLogger(__name__)
FILE = "tables.json"
PAPERS_NEIGHBOURS, PAPERS_COST = 200, 100.0
GLOBAL, VOTE, LOCAL = "global SVM", "k-NN", "local SVM"
PAPERS_LOCAL = f"local SVM, the paper's k = {PAPERS_NEIGHBOURS} and C = {PAPERS_COST:.0f}"
_COLUMNS = TypeAdapter(dict[str, Column])


def read_tables(folder: Path) -> dict[str, Column]:
    path = folder / FILE
    try:
        return _COLUMNS.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise MienError(f"{path}: damaged; delete it, and run `make tables`") from error


def _stands_in_for(network: NetworkRecipe) -> str | None:
    if network.architecture == "vgg_face" or (
        network.architecture == "timm" and not network.phases
    ):
        return "fine-tuned VGG-face" if network.phases else "pre-trained VGG-face"
    rows = {"vgg": "VGG-13", "vgg13": "VGG-13", "vgg_f": "fine-tuned VGG-f"}
    return (rows | {"timm": rows["vgg_f"]}).get(network.architecture)


def _local_labels(
    bank: exact.Examples, queries: Embeddings, neighbours: int, costs: Floats
) -> tuple[dict[str, Floats], float]:
    """What each local method says of each query; and the share of neighbourhoods of one class."""
    nearest, found = bank.nearest(queries, max(neighbours, PAPERS_NEIGHBOURS)), []
    for cosines, labels in bank.neighbourhoods(queries, nearest):
        ours, theirs = (
            (cosines[: k + 1, : k + 1], labels[:k]) for k in (neighbours, PAPERS_NEIGHBOURS)
        )
        local = exact.device_label(*ours, costs), exact.libsvm_label(*theirs, PAPERS_COST)
        found.append((exact.vote(ours[1]), *local))
    methods = dict(zip((VOTE, LOCAL, PAPERS_LOCAL), np.array(found).T, strict=True))
    return methods, float(np.mean(np.ptp(bank.labels[nearest[:, :neighbours]], axis=1) == 0))


def measure_column(recipe: Recipe, trained: Trained, dataset: Dataset, cache: Path) -> Column:
    """With the pruned int8 networks. BOVW is measured whether the recipe fuses it or not."""
    web = dataset.train.with_majority()
    check_enough_faces(recipe.bovw, len(web))
    networks = [
        to_int8(in_float(network, trained.weights[network.name].final), trained.faces.calibration)
        for network in recipe.fused_networks
    ]
    parts = with_words(
        networks, learn_vocabulary(recipe.bovw, web.crops, recipe.seed, cache), recipe
    )
    fusions: dict[str, tuple[Part, ...]] = {"CNNs": (*networks,), "CNNs and BOVW": parts}
    methods: dict[str, Cell] = {}
    on_the_bank = one_class = 0.0
    for name, chosen in ({part.name: (part,) for part in parts} | fusions).items():
        for flips in ("bank", "none") if chosen else ():
            log.info("%s, %s flipped images", name, "with" if flips == "bank" else "without")
            bank = exact.Examples(*bank_examples(chosen, dataset.train, flips, cache))
            svm, costs = exact.global_svm(bank), class_costs(bank.labels, recipe.classifier)
            for split, faces in dataset.held_out.items():
                queries = fused(chosen, faces.crops, False, cache)
                found = {GLOBAL: svm.predict(queries)}
                if name in fusions:
                    local, pure = _local_labels(bank, queries, recipe.classifier.neighbours, costs)
                    found |= local
                    if name == "CNNs":
                        on_the_bank, one_class = svm.score(bank.embeddings, bank.labels), pure
                for method, labels in found.items():
                    cell = methods.setdefault(f"{name} + {method}", Cell(plain={}, flipped={}))
                    accuracies = cell.flipped if flips == "bank" else cell.plain
                    accuracies[split] = round(float(np.mean(labels == faces.labels)), 4)
    rows = {n.name: _stands_in_for(n) for n in recipe.fused_networks} | {BOVW: "BOVW"}
    times_ms = mean_ms({part.name: part.start() for part in parts}, trained.faces.check)
    return Column(
        methods=methods,
        stand_ins={row: f"{name} + {GLOBAL}" for name, row in reversed(rows.items()) if row}
        | {row: row for row in paper.FUSED},
        part_ms={name: round(time_ms, 3) for name, time_ms in times_ms.items()},
        global_accuracy_on_the_bank=round(on_the_bank, 4),
        one_class_neighbourhoods=round(one_class, 4),
    )


def write_column(kind: str, column: Column, folder: Path) -> None:
    content = _COLUMNS.dump_json(read_tables(folder) | {kind: column}, indent=1)
    with replacing(folder / FILE) as file:
        file.write(content + b"\n")

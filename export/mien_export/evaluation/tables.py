"""`make tables`: the paper's comparison of parts and classifiers, on one data set."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from mien.analysis.expression.features import Part
from mien.common.arrays import Ints
from mien.common.errors import MienError
from mien_export.common.files import write_together
from mien_export.datasets.faces import Dataset
from mien_export.evaluation import exact, paper
from mien_export.evaluation.timing import mean_ms
from mien_export.packing.compress import class_costs
from mien_export.packing.embeddings import Embeddings, bank_examples, fused
from mien_export.packing.parts import int8_networks, with_words
from mien_export.packing.trained import Trained
from mien_export.recipes.network import NetworkRecipe
from mien_export.recipes.recipe import BOVW, Flips, Recipe
from mien_export.training.vocabulary import check_enough_faces, learn_vocabulary

log = logging.getLogger(__name__)
FILE = "tables.json"
PAPERS_NEIGHBOURS = 200
PAPERS_COST = 100.0
GLOBAL = "global SVM"
VOTE = "k-NN"
LOCAL = "local SVM"
PAPERS_LOCAL = f"local SVM, the paper's k = {PAPERS_NEIGHBOURS} and C = {PAPERS_COST:.0f}"


class Cell(BaseModel):
    """One method's accuracy on each split, without and with flipped training images."""

    plain: dict[str, float] = {}
    flipped: dict[str, float] = {}


class Column(BaseModel):
    """What `make tables` found on one data set. `stand_ins` gives a method for the paper's rows.

    `bank_file` tells which training was measured.
    """

    methods: dict[str, Cell]
    stand_ins: dict[str, str]
    part_ms: dict[str, float]
    global_accuracy_on_the_bank: float
    one_class_neighbourhoods: float
    bank_file: str | None = None


_COLUMNS = TypeAdapter(dict[str, Column])


def read_tables(folder: Path) -> dict[str, Column]:
    path = folder / FILE
    if not path.exists():
        return {}
    try:
        return _COLUMNS.validate_json(path.read_bytes())
    except ValidationError as error:
        raise MienError(f"{path}: damaged; delete it, and run `make tables`") from error


def write_column(kind: str, column: Column, folder: Path) -> None:
    content = _COLUMNS.dump_json(read_tables(folder) | {kind: column}, indent=1)
    write_together(folder, {FILE: content + b"\n"})


def _papers_row_for(network: NetworkRecipe) -> str | None:
    match network.architecture:
        case "vgg" | "vgg13":
            return "VGG-13"
        case "vgg_face" | "timm" if not network.phases:
            return "pre-trained VGG-face"
        case "vgg_face":
            return "fine-tuned VGG-face"
        case "vgg_f" | "timm":
            return "fine-tuned VGG-f"
    return None


def _stand_ins(recipe: Recipe) -> dict[str, str]:
    stand_ins = {"BOVW": f"{BOVW} + {GLOBAL}"}
    for network in recipe.fused_networks:
        row = _papers_row_for(network)
        if row:
            stand_ins.setdefault(row, f"{network.name} + {GLOBAL}")
    return stand_ins | {row: row for row in paper.FUSED}


class _Table:
    """The accuracies of every method, gathered one set of parts at a time."""

    def __init__(self, recipe: Recipe, dataset: Dataset, cache: Path) -> None:
        self.cells: dict[str, Cell] = defaultdict(Cell)
        self._classifier = recipe.classifier
        self._dataset = dataset
        self._cache = cache

    def add(self, name: str, parts: Sequence[Part], *, with_local_methods: bool) -> None:
        for flips in ("bank", "none"):
            log.info("%s, %s flipped images", name, "with" if flips == "bank" else "without")
            bank = self._bank(parts, flips)
            svm = exact.global_svm(bank)
            for split, faces in self._dataset.held_out.items():
                queries = fused(parts, faces.crops, self._cache, with_mirror=False)
                predictions = {GLOBAL: svm.predict(queries)}
                if with_local_methods:
                    predictions |= self._local_predictions(bank, queries)
                for method, predicted in predictions.items():
                    cell = self.cells[f"{name} + {method}"]
                    accuracies = cell.flipped if flips == "bank" else cell.plain
                    accuracies[split] = round(float(np.mean(predicted == faces.labels)), 4)

    def _bank(self, parts: Sequence[Part], flips: Flips) -> exact.Examples:
        return exact.Examples(*bank_examples(parts, self._dataset.train, flips, self._cache))

    def _local_predictions(self, bank: exact.Examples, queries: Embeddings) -> dict[str, Ints]:
        neighbours = self._classifier.neighbours
        costs = class_costs(bank.labels, self._classifier)
        predictions = defaultdict(list)
        for around in bank.neighbourhoods(queries, max(neighbours, PAPERS_NEIGHBOURS)):
            ours = around.nearest(neighbours)
            papers = around.nearest(PAPERS_NEIGHBOURS)
            predictions[VOTE].append(exact.vote(ours))
            predictions[LOCAL].append(exact.device_label(ours, costs))
            predictions[PAPERS_LOCAL].append(exact.libsvm_label(papers, PAPERS_COST))
        return {method: np.array(labels) for method, labels in predictions.items()}

    def separability(self, parts: Sequence[Part]) -> tuple[float, float]:
        """The global SVM's accuracy on its own bank, and the share of one-class neighbourhoods."""
        if not parts:
            return 0.0, 0.0
        bank = self._bank(parts, "none")
        on_the_bank = exact.global_svm(bank).score(bank.embeddings, bank.labels)
        _, faces = self._dataset.last_held_out
        queries = fused(parts, faces.crops, self._cache, with_mirror=False)
        neighbourhoods = bank.neighbourhoods(queries, self._classifier.neighbours)
        return on_the_bank, float(np.mean([around.has_one_class for around in neighbourhoods]))


def measure_column(recipe: Recipe, trained: Trained, dataset: Dataset, cache: Path) -> Column:
    """With the bundle's int8 networks. BOVW is measured whether the recipe fuses it or not."""
    faces = dataset.train.with_majority()
    check_enough_faces(recipe.bovw, len(faces))
    networks = int8_networks(recipe, trained)
    vocabulary = learn_vocabulary(recipe.bovw, faces.crops, recipe.seed, cache)
    parts = with_words(networks, vocabulary, recipe)

    table = _Table(recipe, dataset, cache)
    for part in parts:
        table.add(part.name, [part], with_local_methods=False)
    if networks:
        table.add("CNNs", networks, with_local_methods=True)
    table.add("CNNs and BOVW", parts, with_local_methods=True)
    on_the_bank, one_class = table.separability(networks)
    times_ms = mean_ms({part.name: part.start() for part in parts}, trained.faces.check)
    return Column(
        methods=table.cells,
        stand_ins=_stand_ins(recipe),
        part_ms={name: round(time_ms, 3) for name, time_ms in times_ms.items()},
        global_accuracy_on_the_bank=round(on_the_bank, 4),
        one_class_neighbourhoods=round(one_class, 4),
        bank_file=trained.record.files["bank"],
    )

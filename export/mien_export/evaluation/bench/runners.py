"""The contestants. Each takes a stretch of frames, and gives every frame's time and faces."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

from mien.analysis.bundle import Bundle
from mien.analysis.pipeline import Pipeline
from mien.common.arrays import Floats, Ints, Pixels
from mien.common.errors import MienError
from mien_export.networks.build import load_network
from mien_export.packing.quantize import to_tflite
from mien_export.packing.trained import SHIPPED, read_trained
from mien_export.recipes.recipe import read_recipe

Runner = Callable[[int, int], list[tuple[float, int]]]
FPS = 30


def mien_runner(
    bundle: Bundle, frames: Pixels, scene: Callable[[Pixels], Pixels] = np.array
) -> Runner:
    """Each frame is made into a `scene` before the clock starts."""
    pipeline = Pipeline(bundle)

    def run(first: int, last: int) -> list[tuple[float, int]]:
        measured = []
        for index in range(first, last):
            picture, started_s = scene(frames[index]), time.process_time()
            faces = pipeline.step(picture, index / FPS).faces
            measured.append((time.process_time() - started_s, len(faces)))
        return measured

    return run


@contextmanager
def peer_runner(python: Path, name: str, frames_file: Path) -> Iterator[Runner]:
    command = [
        str(word) for word in (python, Path(__file__).with_name("peer.py"), name, frames_file)
    ]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, text=True) as peer:

        def run(first: int, last: int) -> list[tuple[float, int]]:
            assert peer.stdin and peer.stdout  # noqa: PT018
            print(first, last, file=peer.stdin, flush=True)
            if not (answer := peer.stdout.readline()):
                raise MienError(f"{name} does not run; delete {python.parents[1]}, and try again")
            return [(time_s, faces) for time_s, faces in json.loads(answer)]

        yield run


@dataclass(frozen=True, eq=False)
class _ExactModel:
    """The paper's way. Its rows are the bank's, taken back to their width before the PCA."""

    axes: Floats
    rows: Floats
    labels: Ints
    neighbours: int

    def decisions(self, features: Floats) -> Floats:
        query, decisions = self.axes @ features, np.full(self.labels.max() + 1, -1.0)
        nearest = (self.rows @ -query).argpartition(self.neighbours)[: self.neighbours]
        present = np.unique(labels := self.labels[nearest])
        decisions[present] = 1
        for label in present if len(present) > 1 else ():
            svm = SVC(kernel="linear").fit(self.rows[nearest], labels == label)
            decisions[label] = svm.decision_function(query[None])[0]
        return decisions


def uncompressed(shipped: Bundle) -> Bundle:
    """The default recipe's last dense networks in float, exact search, and scikit-learn's SVM."""
    name, recipe = read_recipe("default")
    trained = read_trained(recipe, name, SHIPPED)
    parts = [
        to_tflite(n.name, load_network(n, trained.weights[n.name].last_dense))
        for n in recipe.fused_networks
    ]
    axes, bank = trained.projection.axes, trained.bank
    model = _ExactModel(
        axes, bank.features.astype(np.float32) @ axes.T, bank.labels, recipe.classifier.neighbours
    )
    classifier = replace(shipped.classifier, model=model)  # type: ignore[arg-type]
    return replace(
        shipped, features=replace(shipped.features, parts=(*parts,)), classifier=classifier
    )

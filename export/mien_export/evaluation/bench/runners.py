"""Contestants that take turns. Each takes a stretch of frames, and gives their times and faces."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.pipeline import Pipeline
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien_export.evaluation.bench.contestants import Command
from mien_export.evaluation.bench.inputs import FPS

# Takes the indices of frames. Returns the seconds and the count of faces of each.
Runner = Callable[[range], list[tuple[float, int]]]
Scene = Callable[[Pixels], Pixels]


def mien_runner(bundle: Bundle, frames: Pixels, scene: Scene = np.array) -> Runner:
    """In this process. Each frame is made into a `scene` before the clock starts."""
    pipeline = Pipeline(bundle)

    def run(indices: range) -> list[tuple[float, int]]:
        measured = []
        for index in indices:
            picture = scene(frames[index])
            started_s = time.process_time()
            faces = pipeline.step(picture, index / FPS).faces
            measured.append((time.process_time() - started_s, len(faces)))
        return measured

    return run


@contextmanager
def peer_runner(command: Command) -> Iterator[Runner]:
    """`command` starts scripts/peer.py."""
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as peer:

        def run(indices: range) -> list[tuple[float, int]]:
            assert peer.stdin is not None
            assert peer.stdout is not None
            print(indices.start, indices.stop, file=peer.stdin, flush=True)
            answer = peer.stdout.readline()
            if not answer:
                raise MienError(f"{command[0]} does not run; delete its venv, and try again")
            return [(time_s, faces) for time_s, faces in json.loads(answer)]

        yield run

"""Runs one contestant, in a venv of its own: `python peer.py NAME FRAMES.npy`.

For each line "first last" on stdin, it answers with each of those frames' time and faces.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def _fer() -> Callable[[Any], int]:
    from fer.fer import FER

    detector = FER()
    return lambda frame: len(detector.detect_emotions(frame))


def _mediapipe() -> Callable[[Any], int]:
    import cv2
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh = FaceMesh(max_num_faces=1, refine_landmarks=True)
    return lambda frame: len(
        mesh.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks or ()
    )


def _mien() -> Callable[[Any], int]:
    """Only for the time from a start to a first result."""
    from mien.cli.main import set_libraries_up

    set_libraries_up()
    from mien.cli.run import Pipeline  # type: ignore[attr-defined]  # with all that `run` imports

    pipeline = Pipeline()
    return lambda frame: len(pipeline.step(frame, time.monotonic()).faces)


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # the peers print
    analyse = {"fer": _fer, "mediapipe": _mediapipe, "mien": _mien}[sys.argv[1]]()
    frames = np.load(sys.argv[2], mmap_mode="r")
    for line in sys.stdin:
        measured = []
        for frame in np.array(frames[slice(*map(int, line.split()))]):
            started_s = time.process_time()
            faces = analyse(frame)
            measured.append((time.process_time() - started_s, faces))
        print(json.dumps(measured), file=answers)


if __name__ == "__main__":
    main()

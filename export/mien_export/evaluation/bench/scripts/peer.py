"""One contestant, a frame at a time: `python peer.py NAME FRAMES.npy FPS [BUNDLE]`.

For each line "first last" on stdin, it answers with each of those frames' time and faces.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

# Takes a frame and its time, and returns how many faces it found.
Analyse = Callable[[Any, float], int]


def _fer() -> Analyse:
    from fer.fer import FER

    detector = FER()
    return lambda frame, _: len(detector.detect_emotions(frame))


def _mediapipe() -> Analyse:
    import cv2
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh = FaceMesh(max_num_faces=1, refine_landmarks=True)

    def analyse(frame: Any, _: float) -> int:
        result = mesh.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        return len(result.multi_face_landmarks or ())

    return analyse


def _mien(bundle: str | None = None) -> Analyse:
    import mien

    pipeline = mien.Pipeline(bundle)
    return lambda frame, t: len(pipeline.step(frame, t).faces)


CONTESTANTS: dict[str, Callable[..., Analyse]] = {
    "fer": _fer,
    "mediapipe": _mediapipe,
    "mien": _mien,
}


def main() -> None:
    name, frames_file, fps, *arguments = sys.argv[1:]
    # The peers print, so standard output is kept aside for the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    analyse = CONTESTANTS[name](*arguments)
    frames = np.load(frames_file, mmap_mode="r")
    for line in sys.stdin:
        first, last = map(int, line.split())
        measured = []
        for index in range(first, last):
            frame = np.array(frames[index])  # read before the clock starts
            started_s = time.process_time()
            faces = analyse(frame, index / float(fps))
            measured.append((time.process_time() - started_s, faces))
        print(json.dumps(measured), file=answers)


if __name__ == "__main__":
    main()

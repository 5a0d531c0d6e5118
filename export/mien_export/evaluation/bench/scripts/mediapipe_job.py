"""MediaPipe's landmarks for a video, or for a folder of photos: `python mediapipe_job.py PATH`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
from mediapipe.python.solutions.face_mesh import FaceMesh


def _photos(folder: Path) -> Iterator[Any]:
    for path in sorted(folder.iterdir()):
        yield cv2.imread(str(path))


def _frames(path: Path) -> Iterator[Any]:
    video = cv2.VideoCapture(str(path))
    while video.grab():
        yield video.retrieve()[1]


def main(path: Path) -> None:
    mesh = FaceMesh(static_image_mode=path.is_dir(), max_num_faces=1, refine_landmarks=True)
    for picture in _photos(path) if path.is_dir() else _frames(path):
        mesh.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

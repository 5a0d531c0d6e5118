"""Pictures through the device's own face code once, so that they can be read and judged often."""

import dataclasses
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mien import __version__
from mien.analysis.expression.features import Features
from mien.analysis.face.learnt import APPEARANCE_PATH, EYES_PATH, QUALITY_PATH, REFERENCE_PATH
from mien.analysis.face.model_files import PALM
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.observing.observations import observed_face
from mien.analysis.observing.seeing import FaceObserver
from mien.analysis.records.frames import ObservedFrame, SeenFace, SeenFrame
from mien.analysis.records.head import Head
from mien.analysis.records.observation import GRID_S, Gesture, tick_number
from mien.analysis.records.quality import Quality
from mien.analysis.settings import Analysis
from mien.capture.files import read_frames
from mien.common.arrays import Floats, Pixels
from mien.common.files import replacing
from mien_export.common.cache import file_hash, stage_path
from mien_export.packing.embeddings import features_of

_FACE_FILES = (REFERENCE_PATH, QUALITY_PATH, APPEARANCE_PATH, EYES_PATH, PALM.path)
# Called only if its pictures have not been recorded yet.
Film = Callable[[], Iterable[Pixels]]


def pictures_at_ticks(path: Path) -> list[Pixels]:
    """A short video as four pictures a second."""
    by_tick: dict[float, Pixels] = {}
    for frame in read_frames(path):
        by_tick.setdefault(tick_number(frame.t), frame.pixels_bgr)
    return list(by_tick.values())


class Recorder:
    """A recording is kept in `cache` under its `key`, which names all that made its pictures."""

    def __init__(self, crop_format: CropFormat, cache: Path) -> None:
        self._crop_format = crop_format
        self._cache = cache

    def video(self, key: object, film: Film) -> list[SeenFrame]:
        """Of pictures that are a quarter of a second apart."""
        return self._kept(key, lambda: self._see_video(film()))

    def photos(self, key: object, film: Film) -> list[SeenFrame]:
        """Of pictures that have nothing to do with each other."""
        return self._kept(key, lambda: self._see_photos(film()))

    def observe(self, frames: list[SeenFrame], features: Features) -> list[ObservedFrame]:
        """As the device's reader would, but with the features cached and no expression."""
        readable = [face for frame in frames for face in frame.faces if face.states is not None]
        features_by_face: dict[SeenFace, Floats] = {}
        if readable:
            rows = features_of(features, np.array([face.crop for face in readable]), self._cache)
            features_by_face = dict(zip(readable, rows, strict=True))

        observed = []
        for frame in frames:
            faces = tuple(observed_face(face, features_by_face.get(face)) for face in frame.faces)
            observed.append(ObservedFrame(frame.t, frame.size, faces, frame.remembered))
        return observed

    @cached_property
    def _observer(self) -> FaceObserver:
        return FaceObserver(self._crop_format, Analysis())

    def _see_video(self, pictures: Iterable[Pixels]) -> Iterator[SeenFrame]:
        self._observer.reset()
        for index, picture in enumerate(pictures):
            yield self._observer.see(picture, index * GRID_S)

    def _see_photos(self, pictures: Iterable[Pixels]) -> Iterator[SeenFrame]:
        for picture in pictures:
            self._observer.reset()
            yield self._observer.see(picture, 0.0, thorough=True)

    def _kept(self, key: object, see: Callable[[], Iterable[SeenFrame]]) -> list[SeenFrame]:
        face_code = (
            __version__,
            [file_hash(path) for path in _FACE_FILES],
            self._crop_format.shape,
        )
        path = stage_path(self._cache / "recordings", "seen.npz", face_code, key)
        if not path.exists():
            _save(list(see()), path)
        return _load(path)


def _save(frames: list[SeenFrame], path: Path) -> None:
    crops = []
    plain_frames = [dataclasses.asdict(frame) for frame in frames]
    for frame in plain_frames:
        crops += [face.pop("crop") for face in frame["faces"]]
    text = json.dumps(plain_frames, default=_as_plain_values)
    with replacing(path) as file:
        np.savez(file, frames=np.frombuffer(text.encode(), np.uint8), crops=np.array(crops))


def _as_plain_values(value: Any) -> object:
    return sorted(value) if isinstance(value, frozenset) else value.tolist()


def _load(path: Path) -> list[SeenFrame]:
    with np.load(path) as arrays:
        plain_frames = json.loads(arrays["frames"].tobytes())
        crops = iter(arrays["crops"])
    return [
        SeenFrame(
            t=frame["t"],
            size=tuple(frame["size"]),
            faces=tuple(_seen_face(face, next(crops)) for face in frame["faces"]),
            remembered=frozenset(frame["remembered"]),
        )
        for frame in plain_frames
    ]


def _seen_face(plain: dict[str, Any], crop: Pixels) -> SeenFace:
    typed: dict[str, Any] = {
        "box": tuple(plain["box"]),
        "head": Head(*plain["head"]),
        "gesture": Gesture(*plain["gesture"]),
        "quality": Quality(**plain["quality"]),
        "states": _array_or_none(plain["states"]),
        "steady_head": _array_or_none(plain["steady_head"]),
    }
    return SeenFace(crop=crop, **(plain | typed))


def _array_or_none(values: list[float] | None) -> Floats | None:
    return None if values is None else np.array(values)

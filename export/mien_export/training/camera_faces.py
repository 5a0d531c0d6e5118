"""The faces in videos, measured by the device's own code and cached."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mien.analysis.face.measure import REFERENCE_PATH
from mien.analysis.face.observer import Observer, Sighting
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.records.observation import FEATURES_VERSION
from mien.capture.files import read_frames
from mien.capture.frame import Frame
from mien.common.arrays import Floats, Pixels
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.common.cache import file_hash, stage_path


@dataclass(frozen=True, eq=False)
class ClipFaces:
    """One row for each tick of the clip that has a readable face."""

    times_s: Floats
    crops: Pixels
    states: Floats
    heads: Floats


def sightings_at_ticks(
    observer: Observer, frames: Iterable[Frame]
) -> Iterator[tuple[float, list[Sighting]]]:
    observer.reset()
    for frame in frames:
        if observer.is_tick(frame.t):
            yield frame.t, observer.step(frame.pixels_bgr, frame.t)


def _measure(path: Path, observer: Observer) -> ClipFaces:
    rows = [
        (t, seen.face.crop, seen.states, seen.steady_head)
        for t, sightings in sightings_at_ticks(observer, read_frames(path))
        for seen in sightings[:1]
        if seen.steady_head is not None
    ]
    if not rows:
        raise MienError(f"{path}: no readable face; take the clip out of the data")
    return ClipFaces(*(np.array(column) for column in zip(*rows, strict=True)))


def measure_clips(paths: Sequence[Path], shape: CropFormat, cache: Path) -> Iterator[ClipFaces]:
    observer = Observer(Tracker(max_faces=1), shape, hands=False)  # no gesture is learnt
    version = (FEATURES_VERSION, file_hash(REFERENCE_PATH), shape.shape)
    for path in tqdm(paths, "measuring clips", leave=False, disable=None, delay=2):
        kept = stage_path(cache / "faces", "clip.npz", version, file_hash(path))
        if not kept.exists():
            with replacing(kept) as file:
                np.savez(file, **vars(_measure(path, observer)))
        with np.load(kept) as arrays:
            yield ClipFaces(**arrays)

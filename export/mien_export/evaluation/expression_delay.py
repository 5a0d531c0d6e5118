"""How much later a change of expression shows, because some work is done at ticks only."""

import math
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.observing.reading import FaceReader
from mien.analysis.observing.seeing import FaceObserver
from mien.analysis.records.frames import SeenFrame
from mien.analysis.records.observation import GRID_S
from mien.analysis.settings import Analysis
from mien.capture.files import read_frames
from mien_export.evaluation.counts import Figures, share

# A label that lasts less than this is a waver between two scores, and no change of expression.
HELD_S = 0.5


class Labels(NamedTuple):
    """One frame's label: with every network and a new fit in every frame, and as mien gives it."""

    t: float
    in_full: str
    reported: str


def expression_delay(bundle: Bundle, videos: list[Path]) -> Figures:
    """The videos should have one face each, and many more frames than ticks."""
    observer = FaceObserver(bundle.features.crop_format, Analysis(max_faces=1))
    recordings = [list(_labels_in(video, observer, bundle)) for video in videos]
    delays_s = np.array([delay_s for frames in recordings for delay_s in delays_in(frames)])
    if not len(delays_s):
        return {"not run": "no video shows a change of expression"}
    agree = [frame.in_full == frame.reported for frames in recordings for frame in frames]
    return {
        f"changes reported within {GRID_S} s": share(delays_s <= GRID_S),
        "median delay": f"{np.median(delays_s):.2f} s",
        "longest delay": f"{delays_s.max():.2f} s",
        "frames with the same label": share(agree),
    }


def delays_in(frames: list[Labels]) -> Iterator[float]:
    """For each lasting change. One that is never reported while it lasts has an endless delay."""
    spells = [list(spell) for _, spell in groupby(frames, lambda frame: frame.in_full)]
    for spell in spells[1:]:
        start_s = spell[0].t
        if spell[-1].t - start_s >= HELD_S:
            agreeing_s = (frame.t for frame in spell if frame.reported == frame.in_full)
            yield next(agreeing_s, math.inf) - start_s


def _labels_in(video: Path, observer: FaceObserver, bundle: Bundle) -> Iterator[Labels]:
    observer.reset()
    full_reader = FaceReader(bundle, every_part_always=True)
    plain_reader = FaceReader(bundle)
    for frame in read_frames(video):
        seen = observer.see(frame.pixels_bgr, frame.t)
        in_full = _label_of(full_reader, seen)
        reported = _label_of(plain_reader, seen)
        if in_full and reported:
            yield Labels(frame.t, in_full, reported)


def _label_of(reader: FaceReader, frame: SeenFrame) -> str | None:
    faces = reader.read(frame).faces
    expression = faces[0].face.expression if faces else None
    return expression.label if expression else None

"""Whether mien treats groups of people alike, on FairFace photos that nothing was trained on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from mien.analysis.anxiety.windows import WINDOW_SAMPLES
from mien.analysis.bundle import Bundle
from mien.analysis.expression.labels import expression_named
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.frames import ObservedFrame
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.results import Face
from mien_export.datasets.fairface import Photo, with_border
from mien_export.evaluation.counts import Figures, share


class _Findings(NamedTuple):
    """About one photo. Each is None if an earlier one rules it out."""

    found: bool
    readable: bool | None = None
    wholly_visible: bool | None = None
    read_as_fear_or_anger: bool | None = None
    raised: bool | None = None


def by_group(bundle: Bundle, photos: Sequence[Photo]) -> Figures:
    pipeline = Pipeline(bundle)
    photos = [photo for photo in photos if not photo.is_for_training]
    progress = tqdm(photos, "FairFace", disable=None, leave=False)
    findings = [_findings(pipeline, photo) for photo in progress]
    groupings = {
        "race": [photo.race for photo in photos],
        "gender": [photo.gender for photo in photos],
    }
    figures: Figures = {}
    for measure in _Findings._fields:
        values = [getattr(found, measure) for found in findings]
        by_grouping: Figures = {name: _by(groups, values) for name, groups in groupings.items()}
        everybody: Figures = {"all": share([value for value in values if value is not None])}
        figures[measure.replace("_", " ")] = everybody | by_grouping
    return figures


def _by(groups: list[str], values: list[bool | None]) -> Figures:
    by_name: dict[str, list[bool]] = {}
    for group, value in zip(groups, values, strict=True):
        if value is not None:
            by_name.setdefault(group, []).append(value)
    means = [float(np.mean(hits)) for hits in by_name.values()] or [0.0]
    figures: Figures = {name: share(hits) for name, hits in sorted(by_name.items())}
    return figures | {"largest gap": f"{100 * np.ptp(means):.1f} points"}


def _findings(pipeline: Pipeline, photo: Photo) -> _Findings:
    pipeline.close()
    observed = pipeline.observe(with_border(photo.path), 0.0, thorough=True)
    if not observed.faces:
        return _Findings(found=False)
    face = _held_still(pipeline, observed)
    if face.expression is None or face.quality is None:
        return _Findings(found=True, readable=False)
    is_scored = face.anxiety is not None and face.anxiety.score is not None
    return _Findings(
        found=True,
        readable=True,
        wholly_visible=not (face.quality.eyes_hidden or face.quality.mouth_hidden),
        read_as_fear_or_anger=expression_named(face.expression.label) in ("fear", "anger"),
        raised=face.anxiety.status != "calm" if face.anxiety and is_scored else None,
    )


def _held_still(pipeline: Pipeline, observed: ObservedFrame) -> Face:
    """The largest face, as the judge finds it if a living person holds that look for a window."""
    alive = tuple(replace(face, settled=True) for face in observed.faces)
    frames = [replace(observed, t=tick * GRID_S, faces=alive) for tick in range(WINDOW_SAMPLES)]
    *_, last = pipeline.judge.replay(frames)
    return last.faces[0]

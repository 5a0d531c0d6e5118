"""`make cascade`: a bundle whose cascade has learnt from the user's own labelled videos."""

import itertools
import json
import logging
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mien.analysis.anxiety.grid import Grid
from mien.analysis.anxiety.windows import WINDOW_SAMPLES
from mien.analysis.bundle import Bundle, write_bundle
from mien.analysis.face.observer import Observer
from mien.analysis.face.track import Tracker
from mien.analysis.records.observation import GRID_S, Observation
from mien.capture.files import read_frames
from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.evaluation.counts import Figures
from mien_export.evaluation.episodes import by_person
from mien_export.recipes.recipe import Recipe
from mien_export.training.camera_faces import sightings_at_ticks
from mien_export.training.cascade.examples import Episode
from mien_export.training.cascade.fit import fit_cascade
from mien_export.training.cascade.spans import Span, check_coverage, read_spans

log = logging.getLogger(__name__)
MAX_FACES = 9
BASELINE_SAMPLES = 40
# People round a video's length up.
END_SLACK_S = 1.0


@dataclass(frozen=True, eq=False)
class _Face:
    track: int
    box: tuple[int, int, int, int]
    observation: Observation | None


_Tick = tuple[float, list[_Face]]


def _watch(video: Path, spans: list[Span], bundle: Bundle) -> list[_Tick]:
    observer = Observer(Tracker(MAX_FACES), bundle.features.crop_format, hands=False)
    features, ticks, last_s = bundle.features.start(), [], 0.0

    def is_wanted(t: float) -> bool:
        nonlocal last_s
        last_s = t
        return any(span.start_s <= t < span.end_s for span in spans)

    until_s = max(span.end_s for span in spans)
    frames = (frame for frame in read_frames(video) if is_wanted(frame.t) or frame.t >= until_s)
    for t, sightings in sightings_at_ticks(observer, frames):
        if t >= until_s:
            break
        faces = [
            _Face(
                seen.track,
                seen.face.box,
                None
                if seen.states is None or seen.steady_head is None
                else Observation(seen.states, seen.steady_head, features(seen.face.crop)),
            )
            for seen in sightings
            if seen.face.unreadable != "still_image"
        ]
        ticks.append((t, faces))
    for span in spans:
        if span.end_s > last_s + END_SLACK_S:
            raise MienError(
                f"{span.row}: ends at {span.end_s:g} s, past the end of {video.name}"
                f" at {last_s:.1f} s"
                + "; has a spreadsheet taken minutes for hours?"
                * (span.end_s > 10 * last_s > 600)
            )
    return ticks


def _chosen_tracks(span: Span, ticks: list[_Tick]) -> set[int]:
    """Judged where everybody is in view, so that a neighbour cannot stand in for a hidden face."""
    counts = Counter(len(faces) for _, faces in ticks if faces)
    usual = counts.most_common(1)[0][0] if counts else 0
    if usual > 1 and not span.face:
        raise MienError(f"{span.row}: {usual} faces are in view; say which in a column called face")
    if span.face.isdigit() and int(span.face) > usual > 0:
        raise MienError(f"{span.row}: no face {span.face}; there are {usual}")
    if usual < 2:
        return {faces[0].track for _, faces in ticks if len(faces) == 1}
    place = -1 if span.face in ("right", "largest") else int(span.face.replace("left", "1")) - 1
    side = 2 if span.face == "largest" else 0
    picks = [sorted(f, key=lambda face: face.box[side])[place] for _, f in ticks if len(f) == usual]
    return {Counter(face.track for face in picks).most_common(1)[0][0]}


def _runs(span: Span, ticks: list[_Tick]) -> list[Floats]:
    """The span's samples, cut wherever the face could not be read."""
    ticks = [(t, faces) for t, faces in ticks if span.start_s <= t < span.end_s]
    tracks, grid = _chosen_tracks(span, ticks), Grid()
    runs: list[list[Floats]] = []
    for t, faces in ticks:
        if seen := next((f.observation for f in faces if f.track in tracks), None):
            runs += [] if grid.continues_at(t) else [[]]
            runs[-1] += [sample for _, sample in grid.add(seen, t)]
    return [np.array(run) for run in runs if len(run) > WINDOW_SAMPLES]


def _baselines(span: Span, runs: dict[Span, list[Floats]]) -> list[Floats]:
    """The start of another of the person's calm spans, best from the same video."""
    calm = [other for other in runs if other.person == span.person and not other.anxious]
    others = [other for other in calm if other != span] or calm
    chosen = [other for other in others if other.video == span.video] or others
    return [np.concatenate(runs[other])[:BASELINE_SAMPLES].mean(axis=0) for other in chosen]


def episodes_of(spans: list[Span], table: Path, bundle: Bundle) -> tuple[list[Episode], list[str]]:
    """And the people's names, by their numbers."""
    runs: dict[Span, list[Floats]] = {}
    by_video = itertools.groupby(
        sorted(spans, key=lambda s: (s.video, s.start_s)), lambda s: s.video
    )
    for video, theirs in tqdm(
        [(v, [*s]) for v, s in by_video], "videos", disable=None, leave=False
    ):
        ticks = _watch(video, theirs, bundle)
        for span in theirs:
            if found := _runs(span, ticks):
                runs[span] = found
            else:
                needed_s = (WINDOW_SAMPLES + 1) * GRID_S
                log.warning("%s: left out; it has no %g s of a readable face", span.row, needed_s)
    check_coverage([*runs], table)
    names = sorted({span.person for span in runs})
    return [
        Episode(names.index(span.person), span.anxious, run, _baselines(span, runs))
        for span, found in runs.items()
        for run in found
    ], names


def train_own_cascade(
    base: Bundle, recipe: Recipe, videos: Path, table: Path, dist: Path
) -> Figures:
    """Writes the bundle and its figures into `dist`, named after the table."""
    episodes, names = episodes_of(read_spans(table, videos), table, base)
    log.info("testing on each of %d people with a cascade that never saw them", len(names))
    figures = by_person(episodes, names, recipe.cascade, recipe.seed)
    log.info("training on all of them")
    cascade, _ = fit_cascade(episodes, recipe.cascade, recipe.seed)
    about = base.description
    description = about.model_copy(
        update={
            "name": f"{table.stem}-cascade",
            "provenance": [
                *(line for line in about.provenance if not line.startswith("Cascade:")),
                f"Cascade: the user's own labelled spans, of {len(names)} people.",
            ],
            "terms": f"{about.terms}\nThe terms of the user's own videos apply.",
            # Without the people's names: a bundle is copied to devices.
            "figures": about.figures | {"cascade": figures["all"]},
        }
    )
    dist.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        kinds = ("mien", "json")
        made, report = (
            drafts.enter_context(replacing(dist / f"{description.name}.{k}")) for k in kinds
        )
        write_bundle(replace(base, description=description, cascade=cascade), made)
        report.write(json.dumps(figures, indent=2, ensure_ascii=False).encode())
    log.info("wrote %s", dist / f"{description.name}.mien")
    return figures

"""A user's labelled spans as episodes, observed by the device's own pipeline."""

import logging
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mien.analysis.anxiety.grid import sample_of
from mien.analysis.anxiety.windows import WINDOW_SAMPLES
from mien.analysis.bundle import Bundle
from mien.analysis.choice import FaceChoice
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.frames import ObservedFrame
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.result_json import Measured
from mien.analysis.settings import Analysis
from mien.capture.files import read_frames
from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien.common.limits import MAX_FACES
from mien_export.training.cascade.episodes import Episode, windows_in
from mien_export.training.cascade.spans import Span, check_coverage
from mien_export.training.footage.acted import TimedObservation

log = logging.getLogger(__name__)
BASELINE_S = 10.0

Observed = dict[Span, list[TimedObservation]]


def episodes_of(spans: list[Span], table: Path, bundle: Bundle) -> tuple[list[Episode], list[str]]:
    """And the people's names, by their numbers."""
    observed = _observe_spans(spans, bundle)
    check_coverage(list(observed), table)
    names = sorted({span.person for span in observed})
    episodes = []
    for span, observations in observed.items():
        baselines = _baselines_from_other_spans(span, observed)
        if not baselines:  # its own start must serve, and then cannot be an example too
            start = _start_of(observations)
            baselines = [_mean_sample(start)]
            observations = observations[len(start) :]
        windows = windows_in(observations)
        if windows:
            episodes.append(Episode(names.index(span.person), span.anxious, windows, baselines))
    if all(episode.anxious for episode in episodes):
        raise MienError(f"{table}: the calm spans are too short; want one of at least 5 s")
    return episodes, names


def _baselines_from_other_spans(span: Span, observed: Observed) -> list[Floats]:
    """The start of each other calm span of the person's, best from the same video."""
    calm = [s for s in observed if s.person == span.person and not s.anxious and s != span]
    chosen = [other for other in calm if other.video == span.video] or calm
    return [_mean_sample(_start_of(observed[other])) for other in chosen]


def _start_of(observations: list[TimedObservation]) -> list[TimedObservation]:
    return observations[: min(round(BASELINE_S / GRID_S), len(observations) // 2)]


def _mean_sample(observations: list[TimedObservation]) -> Floats:
    """Of the unobstructed ones, unless the person wears a mask throughout."""
    every = [observation for _, observation in observations]
    whole = [observation for observation in every if observation.obstruction is None]
    return np.asarray(np.mean([sample_of(observation) for observation in whole or every], axis=0))


def _observe_spans(spans: list[Span], bundle: Bundle) -> Observed:
    """Less those that are too short for a window."""
    by_video = defaultdict(list)
    for span in sorted(spans, key=lambda span: (span.video, span.start_s)):
        by_video[span.video].append(span)
    pipeline = Pipeline(bundle, Analysis(max_faces=MAX_FACES))
    observed = {}
    for video, theirs in tqdm(by_video.items(), "videos", disable=None, leave=False):
        ticks = _watch(video, theirs, pipeline)
        for span in theirs:
            observations = _chosen_face(span, [tick for tick in ticks if span.covers(tick[0].t)])
            if windows_in(observations):
                observed[span] = observations
            else:
                needed_s = (WINDOW_SAMPLES + 1) * GRID_S
                log.warning("%s: left out; it has no %g s of a readable face", span.row, needed_s)
    return observed


def _watch(
    video: Path, spans: list[Span], pipeline: Pipeline
) -> list[tuple[ObservedFrame, Measured]]:
    pipeline.close()
    until_s = max(span.end_s for span in spans)
    last_s = 0.0
    ticks = []
    with closing(read_frames(video)) as frames:
        for frame in frames:
            last_s = frame.t
            if frame.t >= until_s:
                break
            if pipeline.needs(frame.t) and any(span.covers(frame.t) for span in spans):
                observed = pipeline.observe(frame.pixels_bgr, frame.t)
                ticks.append((observed, pipeline.judge.step(observed).measured()))
    for span in spans:
        span.refuse_if_past(last_s)
    return ticks


def _chosen_face(span: Span, ticks: list[tuple[ObservedFrame, Measured]]) -> list[TimedObservation]:
    choice = FaceChoice(span.face or "largest")
    for _, measured in ticks:
        choice.see(measured)
    in_view = choice.most_at_once
    if span.face is None and in_view > 1:
        raise MienError(
            f"{span.row}: {in_view} faces are in view; say which in a column called face"
        )
    if isinstance(span.face, int) and span.face > in_view > 0:
        raise MienError(f"{span.row}: no face {span.face}; there are {in_view}")

    tracks = choice.tracks()
    return [
        (frame.t, observed.observation)
        for frame, _ in ticks
        for observed in frame.faces
        if observed.face.track in tracks and observed.observation
    ]

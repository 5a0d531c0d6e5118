"""Alerts on each actor's reel: calm and happy clips, then an emotion's, then calm ones again."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.stats import chi2
from tqdm import tqdm

from mien.analysis.anxiety.policy import RAISE_LEVELS
from mien.analysis.expression.features import Features
from mien.analysis.records.frames import ObservedFrame
from mien.analysis.records.observation import GRID_S
from mien.common.arrays import Pixels
from mien.common.control import Sensitivity
from mien_export.common.cache import file_hash
from mien_export.datasets.ravdess import Clip, reel
from mien_export.evaluation.alerts.folds import Cascades
from mien_export.evaluation.alerts.stories import Outcome, Story, median_delay, play
from mien_export.evaluation.counts import Figures, share
from mien_export.training.footage.acted import record_takes
from mien_export.training.footage.recorder import Recorder, pictures_at_ticks

OTHER_EMOTIONS = ("surprised", "sad", "angry", "disgust")
VARIANTS: dict[str, Callable[[Pixels], Pixels]] = {
    "plain": lambda picture: picture,
    "mirrored": lambda picture: picture[:, ::-1].copy(),
    "twice as large": lambda picture: np.asarray(cv2.resize(picture, None, fx=2, fy=2), np.uint8),
    "half as bright": lambda picture: picture // 2,
}
# By a variant's or an emotion's name, and then by actor.
Reels = dict[str, dict[int, Story]]


def record_reels(
    clips: list[Clip],
    features: Features,
    recorder: Recorder,
    variants: Sequence[str] = (*VARIANTS,),
) -> Reels:
    """Fear's are filmed whole. The other emotions' are cut together from the actor's take."""
    reels: Reels = {name: {} for name in (*variants, *OTHER_EMOTIONS)}
    actors = sorted({clip.actor for clip in clips})
    for actor in tqdm(actors, "reels", disable=None, leave=False):
        theirs = [clip for clip in clips if clip.actor == actor]
        (take,) = record_takes(theirs, 0, recorder)
        lengths = {clip: span.stop - span.start for clip, span in take.spans.items()}
        for variant in variants:
            order = reel(theirs, actor)
            frames = _film(order, variant, features, recorder)
            reels[variant][actor] = _story(frames, order, lengths, "fearful")

        observed = recorder.observe(take.frames, features)
        for emotion in OTHER_EMOTIONS:
            order = reel(theirs, actor, emotion)
            cut = [frame for clip in order for frame in observed[take.spans[clip]]]
            frames = [replace(frame, t=index * GRID_S) for index, frame in enumerate(cut)]
            reels[emotion][actor] = _story(frames, order, lengths, emotion)
    return reels


def _film(
    order: list[Clip], variant: str, features: Features, recorder: Recorder
) -> list[ObservedFrame]:
    key = ("reel", variant, [file_hash(clip.path) for clip in order])
    pictures = (picture for clip in order for picture in pictures_at_ticks(clip.path))
    return recorder.observe(recorder.video(key, lambda: map(VARIANTS[variant], pictures)), features)


def _story(
    frames: list[ObservedFrame], order: list[Clip], lengths: dict[Clip, int], emotion: str
) -> Story:
    emotions = [clip.emotion for clip in order for _ in range(lengths[clip])]
    first = emotions.index(emotion) if emotion in emotions else 0
    return Story(frames, first * GRID_S, (first + emotions.count(emotion)) * GRID_S)


def reel_figures(reels: Reels, cascades: Cascades) -> Figures:
    def outcomes(name: str, sensitivity: Sensitivity = "normal") -> list[Outcome]:
        return [play(story, cascades[actor], sensitivity) for actor, story in reels[name].items()]

    figures: Figures = {}
    for sensitivity in RAISE_LEVELS:
        others: Figures = {
            emotion: share([outcome.alerted for outcome in outcomes(emotion, sensitivity)])
            for emotion in OTHER_EMOTIONS
        }
        figures[sensitivity] = _rates(outcomes("plain", sensitivity)) | {
            "alert with another emotion in place of fear": others
        }
    for variant in VARIANTS:
        if variant in reels and variant != "plain":
            figures[f"normal, {variant}"] = _rates(outcomes(variant))
    tracks = [_tracks_in(story) for story in reels["plain"].values()]
    figures["one track throughout"] = share([len(found) == 1 for found in tracks])
    return figures


def _tracks_in(story: Story) -> set[int]:
    return {observed.face.track for frame in story.frames for observed in frame.faces}


def _rates(outcomes: list[Outcome]) -> Figures:
    return {
        "alert during the fear": share([outcome.alerted for outcome in outcomes]),
        "median delay": median_delay(outcomes),
        "and calm again by the end": share([outcome.calmed_afterwards for outcome in outcomes]),
        "false alerts": _false_alerts(outcomes),
    }


def _false_alerts(outcomes: list[Outcome]) -> str:
    """With the exact 95% interval of a Poisson rate."""
    count = sum(outcome.alerts_elsewhere for outcome in outcomes)
    judged_s = sum(outcome.judged_elsewhere_s for outcome in outcomes)
    hours = max(judged_s, GRID_S) / 3600
    fewest = chi2.ppf(0.025, 2 * count) / 2 if count else 0.0
    most = chi2.ppf(0.975, 2 * count + 2) / 2
    return f"{count} in {hours:.2f} h ({fewest / hours:.1f} to {most / hours:.1f} a face-hour)"

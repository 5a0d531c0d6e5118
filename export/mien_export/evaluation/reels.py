"""Alerts on each actor's reel, through the device's tracker, baseline, cascade and policy."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import chi2
from tqdm import tqdm

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.monitor import Monitor
from mien.analysis.anxiety.policy import RAISE_LEVELS, Sensitivity
from mien.analysis.bundle import Bundle
from mien.analysis.expression.reader import ExpressionReader
from mien.analysis.records.observation import GRID_S, Gesture, Observation
from mien.capture.files import read_frames
from mien.common.arrays import Pixels
from mien.common.files import replacing
from mien_export.common.cache import file_hash, stage_path
from mien_export.datasets.ravdess import Clip, reel
from mien_export.evaluation.counts import Figures, share
from mien_export.evaluation.recording import Recorder, Tick
from mien_export.packing.embeddings import features_identity
from mien_export.training.clip_samples import ObservedClip

OTHER_EMOTIONS = ("surprised", "sad", "angry", "disgust")
VARIANTS: dict[str, Callable[[Pixels], Pixels]] = {
    "plain": lambda picture: picture,
    "mirrored": lambda picture: picture[:, ::-1].copy(),
    "twice as large": lambda picture: np.asarray(cv2.resize(picture, None, fx=2, fy=2), np.uint8),
    "half as bright": lambda picture: picture // 2,
}


@dataclass(frozen=True, eq=False)
class Reel:
    """`middle_s` is where the emotion under test begins and ends."""

    ticks: list[Tick]
    middle_s: tuple[float, float]


@dataclass(frozen=True)
class Outcome:
    """`delay_s` is from the start of the reel's middle to the first alert in it, if any."""

    delay_s: float | None
    calmed_afterwards: bool
    alerts_elsewhere: int
    judged_elsewhere_s: float

    @property
    def kind(self) -> tuple[bool, bool]:
        return self.delay_s is not None, self.alerts_elsewhere > 0


def judge(cascade: Cascade, played: Reel, sensitivity: Sensitivity = "normal") -> Outcome:
    (first_s, last_s), events, judged_s = played.middle_s, [], 0.0
    monitors: dict[int, Monitor] = {}
    for t, faces in played.ticks:
        events += [event for monitor in monitors.values() for event in monitor.expire(t)]
        for track, observation in faces:
            if track not in monitors:
                monitors[track] = Monitor(cascade, track, sensitivity)
            events += monitors[track].observe(observation, t)
            judged_s += GRID_S * (
                not first_s <= t < last_s and monitors[track].anxiety.score is not None
            )
    starts_s = [event.t for event in events if event.event == "start"]
    during_s = [t for t in starts_s if first_s <= t < last_s]
    calmed = bool(during_s) and events[-1].cause == "calmed"
    return Outcome(
        during_s[0] - first_s if during_s else None, calmed, len(starts_s) - len(during_s), judged_s
    )


def joined(clips: list[ObservedClip], middle: str) -> Reel:
    """From Observations of the single clips, with no pixels, and so with no gestures."""
    ticks: list[Tick] = []
    inside_s = []
    for observed in clips:
        offset_s = ticks[-1][0] + GRID_S if ticks else 0.0
        ticks += [(offset_s + t, [(1, observation)]) for t, observation in observed.observations]
        inside_s += [offset_s, ticks[-1][0] + GRID_S] * (observed.clip.emotion == middle)
    return Reel(ticks, (inside_s[0], inside_s[-1]) if inside_s else (0.0, 0.0))


def _filmed(clips: list[Clip], variant: str, recorder: Recorder) -> Reel:
    inside_s: list[float] = []

    def frames() -> Iterator[tuple[float, Pixels]]:
        t = -GRID_S
        for clip in clips:
            offset_s = t + GRID_S
            for frame in read_frames(clip.path):
                yield (t := offset_s + frame.t), VARIANTS[variant](frame.pixels_bgr)
            inside_s.extend([offset_s, t + GRID_S] * (clip.emotion == "fearful"))

    return Reel(recorder.record(frames()), (inside_s[0], inside_s[-1]))


def filmed(clips: list[Clip], variant: str, bundle: Bundle, cache: Path) -> Reel:
    inputs = (features_identity(bundle.features), variant, [file_hash(clip.path) for clip in clips])
    if not (path := stage_path(cache / "reels", "reel.npz", *inputs)).exists():
        made = _filmed(clips, variant, Recorder(bundle))
        rows = [
            [
                t,
                track,
                o.gesture.hand_at_face,
                o.gesture.restless or 0,
                *o.states,
                *o.head,
                *o.features,
            ]
            for t, faces in made.ticks
            for track, o in faces
        ]
        with replacing(path) as file:
            np.savez(file, rows=rows, middle_s=made.middle_s)
    with np.load(path) as kept:
        ticks = [
            (
                t,
                [
                    (int(r[1]), Observation(r[4:14], r[14:20], r[20:], Gesture(bool(r[2]), r[3])))
                    for r in rows
                ],
            )
            for t, rows in itertools.groupby(kept["rows"], lambda row: float(row[0]))
        ]
        return Reel(ticks, tuple(kept["middle_s"].tolist()))


def _with_ease(played: Reel, bundle: Bundle) -> Reel:
    """Only a baseline's learning heeds it."""
    readers = defaultdict[int, ExpressionReader](
        lambda: ExpressionReader(bundle.classifier, bundle.camera)
    )

    def eased(track: int, seen: Observation, t: float) -> tuple[int, Observation]:
        scores = readers[track].scores(seen.features.astype(np.float32), seen.states, t)
        return track, replace(seen, ease=readers[track].ease(scores))

    return Reel(
        [(t, [eased(*face, t) for face in faces]) for t, faces in played.ticks], played.middle_s
    )


def _is_ever_calm(cascade: Cascade, clips: list[ObservedClip], bundle: Bundle) -> bool:
    monitor = Monitor(cascade, track=1)
    for t, ((_, observation),) in _with_ease(joined(clips, "fearful"), bundle).ticks:
        monitor.observe(observation, t)
        if monitor.anxiety.status == "calm":
            return True
    return False


def _rates(outcomes: list[Outcome], others: dict[str, list[Outcome]]) -> Figures:
    delays_s = [outcome.delay_s for outcome in outcomes if outcome.delay_s is not None]
    false_alerts = sum(outcome.alerts_elsewhere for outcome in outcomes)
    hours = max(sum(outcome.judged_elsewhere_s for outcome in outcomes), GRID_S) / 3600
    low, high = (
        np.nan_to_num(chi2.ppf([0.025, 0.975], [2 * false_alerts, 2 * false_alerts + 2]))
        / 2
        / hours
    )
    return {
        "alert during the fear": share([outcome.delay_s is not None for outcome in outcomes]),
        "median delay": f"{np.median(delays_s):.1f} s" if delays_s else None,
        "and calm again by the end": share([outcome.calmed_afterwards for outcome in outcomes]),
        "reels with an alert elsewhere": share([o.alerts_elsewhere > 0 for o in outcomes]),
        "false alerts": f"{false_alerts} in {hours:.2f} h ({low:.1f} to {high:.1f} a face-hour)",
        "alert with another emotion in place of fear": {
            emotion: share([outcome.delay_s is not None for outcome in found])
            for emotion, found in others.items()
        },
    }


def reels(
    cascades: dict[int, Cascade], clips: list[ObservedClip], bundle: Bundle, cache: Path
) -> Figures:
    by_clip = {observed.clip: observed for observed in clips}
    films = {
        (variant, actor): _with_ease(
            filmed(reel([*by_clip], actor), variant, bundle, cache), bundle
        )
        for variant, actor in tqdm(
            [*itertools.product(VARIANTS, cascades)], "reels", disable=None, leave=False
        )
    }

    others = {
        (emotion, actor): _with_ease(
            joined([by_clip[c] for c in reel([*by_clip], actor, emotion)], emotion), bundle
        )
        for emotion, actor in itertools.product(OTHER_EMOTIONS, cascades)
    }

    def with_another(emotion: str, sensitivity: Sensitivity) -> list[Outcome]:
        return [judge(cascades[actor], others[emotion, actor], sensitivity) for actor in cascades]

    def with_fear(variant: str, sensitivity: Sensitivity = "normal") -> list[Outcome]:
        return [
            judge(cascade, films[variant, actor], sensitivity)
            for actor, cascade in cascades.items()
        ]

    plain = with_fear("plain")
    figures: Figures = {
        level: _rates(
            with_fear("plain", level), {e: with_another(e, level) for e in OTHER_EMOTIONS}
        )
        for level in RAISE_LEVELS
    }
    figures["the same outcome"] = {
        variant: share([a.kind == b.kind for a, b in zip(plain, with_fear(variant), strict=True)])
        for variant in [*VARIANTS][1:]
    }
    tracks = [
        {track for _, faces in films["plain", a].ticks for track, _ in faces} for a in cascades
    ]
    arrivals = [
        _is_ever_calm(
            cascade,
            [c for c in clips if (c.clip.actor, c.clip.emotion) == (actor, "fearful")],
            bundle,
        )
        for actor, cascade in cascades.items()
    ]
    figures["called calm, when the fear clips come first"] = share(arrivals)
    return figures | {"one track throughout": share([len(found) == 1 for found in tracks])}

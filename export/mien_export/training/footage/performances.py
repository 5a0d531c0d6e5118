"""Labelled performances, each with calm samples of the same face to judge it against."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mien.common.arrays import Floats
from mien_export.datasets.ravdess import Clip
from mien_export.training.footage.acted import STUDIO, ObservedClip, TimedObservation

UNTROUBLED = ("neutral", "calm", "happy")
# An actor is silent, and at rest, for this many samples at the start of a clip.
SILENT_SAMPLES = 2
# The person or a lamp may have moved since a baseline was learnt, so some come from another room.
# In these rooms nothing hides the face.
BARE_ROOMS = (STUDIO, 1, 2, 4, 5)

Setting = Literal["studio", "room", "everyday"]


@dataclass(frozen=True, eq=False)
class Performance:
    """`clip` is whose acting it is. `baselines` are calm samples of the same face."""

    clip: Clip
    setting: Setting
    expression: str
    observations: list[TimedObservation]
    baselines: list[Floats]


def acted_performances(clips: Sequence[ObservedClip]) -> list[Performance]:
    """The first baseline of each is the actor's neutral face, in the same room if that has one."""
    takes = by_take(clips)
    usual_faces = {take: _usual_faces(theirs) for take, theirs in takes.items()}
    performances: list[Performance] = []
    for (actor, room), theirs in takes.items():
        elsewhere = [usual_faces.get((actor, other), []) for other in BARE_ROOMS if other != room]
        baselines = usual_faces[actor, room] + [faces[0] for faces in elsewhere if faces]
        setting: Setting = "studio" if room == STUDIO else "room"
        performances += [
            Performance(seen.clip, setting, seen.clip.expression, seen.observations, baselines)
            for seen in theirs
            if baselines
        ]
    return performances


def by_take(clips: Sequence[ObservedClip]) -> dict[tuple[int, int], list[ObservedClip]]:
    """By actor and room."""
    takes = defaultdict(list)
    for seen in clips:
        takes[seen.clip.actor, seen.room].append(seen)
    return takes


def _usual_faces(take: list[ObservedClip]) -> list[Floats]:
    """People are met talking, relaxed, smiling, laughing, or silent as before a first word."""

    def samples_of(emotion: str, *, strong: bool = False) -> list[Floats]:
        of_emotion = [seen for seen in take if seen.clip.emotion == emotion]
        return [seen.samples for seen in of_emotion if seen.clip.strong == strong]

    groups = [samples_of(emotion) for emotion in UNTROUBLED]
    groups.append(samples_of("happy", strong=True))
    groups.append([samples[:SILENT_SAMPLES] for samples in samples_of("neutral")])
    return [np.concatenate(group).mean(axis=0) for group in groups if group]

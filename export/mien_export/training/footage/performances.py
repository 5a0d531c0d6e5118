"""Labelled performances: the actors' own, and everyday photos set in motion as calm ones.

How much a face moves must not give its class away: a calm actor speaks without a pause and stares
at the lens, but calm people fall silent and look about. So a photo takes its movement from a clip
of any emotion, and each of its states moves more or less than the actor's did.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mien.analysis.anxiety.grid import FEATURES, HEAD, STATES, sample_of
from mien.analysis.expression.classifier import Classifier
from mien.analysis.expression.labels import expression_named
from mien.analysis.records.observation import Obstruction
from mien.common.arrays import Floats, unit_length
from mien_export.datasets.ravdess import Clip
from mien_export.training.footage.acted import STUDIO, ObservedClip, TimedObservation
from mien_export.training.footage.everyday import EverydayFace

UNTROUBLED = ("neutral", "calm", "happy")
# An actor is silent, and at rest, for this many samples at the start of a clip.
SILENT_SAMPLES = 2
# Over minutes, a calm face wanders by up to this share of the difference between two people.
MOST_WANDERING = 0.5
# The least and the most by which a state's movement is multiplied.
MOVEMENT_GAINS = (0.25, 3.0)
# States are squashed to ±1. This keeps their inverse finite.
_LARGEST_STATE = 0.97

Setting = Literal["studio", "room", "everyday"]


@dataclass(frozen=True, eq=False)
class Performance:
    """`clip` is whose movement it is. `baselines` are calm samples of the same face."""

    clip: Clip
    setting: Setting
    expression: str
    observations: list[TimedObservation]
    baselines: list[Floats]


def acted_performances(clips: Sequence[ObservedClip]) -> list[Performance]:
    """The first baseline of each is the actor's neutral face, in the same room if that has one."""
    takes = _by_take(clips)
    usual_faces = {take: _usual_faces(theirs) for take, theirs in takes.items()}
    performances: list[Performance] = []
    for (actor, room), theirs in takes.items():
        # A lamp may have been moved since the baseline was learnt.
        other_room = 1 if room == STUDIO else STUDIO
        baselines = usual_faces[actor, room] + usual_faces.get((actor, other_room), [])[:1]
        setting: Setting = "studio" if room == STUDIO else "room"
        performances += [
            Performance(seen.clip, setting, seen.clip.expression, seen.observations, baselines)
            for seen in theirs
            if baselines
        ]
    return performances


def everyday_performances(
    clips: Sequence[ObservedClip], faces: Sequence[EverydayFace], classifier: Classifier, seed: int
) -> list[Performance]:
    """A photo always moves as the same actor does, so folds by actor keep photos apart too."""
    rng = np.random.default_rng(seed)
    actors = sorted({seen.clip.actor for seen in clips})
    donors: dict[tuple[int, Obstruction | None], list[ObservedClip]] = defaultdict(list)
    for seen in clips:
        donors[seen.clip.actor, seen.obstruction].append(seen)
    expressions = {face: _calm_expression(face, classifier) for face in faces}
    neutral_samples = [
        sample_of(face.observation)
        for face in faces
        if expressions[face] == "neutral" and face.observation.obstruction is None
    ]

    performances = []
    for face in faces:
        suitable = donors[actors[face.number % len(actors)], face.observation.obstruction]
        if suitable:
            donor = suitable[rng.integers(len(suitable))]
            photo = sample_of(face.observation)
            performance = Performance(
                clip=replace(donor.clip, emotion="calm"),
                setting="everyday",
                expression=expressions[face],
                observations=_set_in_motion(photo, donor, rng),
                baselines=[photo + _wandering(neutral_samples, rng)],
            )
            performances.append(performance)
    return performances


def _calm_expression(face: EverydayFace, classifier: Classifier) -> str:
    """FairFace has no such labels, but nearly all of its faces are neutral or smiling."""
    top = int(classifier.logits(face.observation.features).argmax())
    return "happiness" if expression_named(classifier.labels[top]) == "happiness" else "neutral"


def _by_take(clips: Sequence[ObservedClip]) -> dict[tuple[int, int], list[ObservedClip]]:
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


def _set_in_motion(
    photo: Floats, donor: ObservedClip, rng: np.random.Generator
) -> list[TimedObservation]:
    """On average, the face stays as it is in its photo."""
    origin = donor.samples.mean(axis=0)
    gains = np.ones(len(origin))
    least, most = np.log(MOVEMENT_GAINS)
    gains[STATES] = np.exp(rng.uniform(least, most, len(gains[STATES])))
    moved = _moved(photo, origin, origin + gains * (donor.samples - origin))
    return [
        (t, replace(own, states=row[STATES], head=row[HEAD], features=row[FEATURES]))
        for (t, own), row in zip(donor.observations, moved, strict=True)
    ]


def _wandering(samples: list[Floats], rng: np.random.Generator) -> Floats | float:
    if not samples:
        return 0.0
    first, second = rng.integers(len(samples), size=2)
    return np.asarray(rng.uniform(0, MOST_WANDERING) * (samples[first] - samples[second]))


def _moved(photo: Floats, origin: Floats, samples: Floats) -> Floats:
    """photo + (samples - origin), with the states still within ±1 and the features of length 1."""
    moved = photo + samples - origin
    lengths = _unsquashed(photo) + _unsquashed(samples) - _unsquashed(origin)
    moved[..., STATES] = np.tanh(lengths)
    moved[..., FEATURES] = unit_length(moved[..., FEATURES])
    return np.asarray(moved, np.float32)


def _unsquashed(samples: Floats) -> Floats:
    return np.asarray(np.arctanh(samples[..., STATES].clip(-_LARGEST_STATE, _LARGEST_STATE)))

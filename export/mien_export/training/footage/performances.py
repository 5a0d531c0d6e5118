"""Labelled performances: the actors' own, and their motion transferred to everyday faces.

Photos alone would teach that whatever does not look like the studio is calm. So every photo is
given the movements of a calm clip, and neutral ones also the change from rest to an emotion.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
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
# Of the emotions that are transferred, this share is fear.
FEAR_SHARE = 0.4
# Over minutes, a calm face wanders by up to this share of the difference between two people.
MOST_WANDERING = 0.5
# States are squashed to ±1. This keeps their inverse finite.
_LARGEST_STATE = 0.97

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


def transferred_performances(
    clips: Sequence[ObservedClip], faces: Sequence[EverydayFace], classifier: Classifier, seed: int
) -> list[Performance]:
    """A photo is always given the same actor's acting, so folds by actor keep photos apart too."""
    transfer = _MotionTransfer(clips, np.random.default_rng(seed))
    expressions = {face: _expression_of(face, classifier) for face in faces}
    neutral = [face for face in faces if expressions[face] == "neutral"] or list(faces)
    unobstructed = [face for face in neutral if face.observation.obstruction is None]
    performances: list[Performance] = []
    for face in faces:
        # FairFace has no such labels, but nearly all of its faces are neutral or smiling.
        expression = "happiness" if expressions[face] == "happiness" else "neutral"
        performances += transfer.calm_movement(face, expression, unobstructed)
    for face in neutral:
        performances += transfer.emotion(face, unobstructed)
    return performances


def _expression_of(face: EverydayFace, classifier: Classifier) -> str | None:
    top = int(classifier.logits(face.observation.features).argmax())
    return expression_named(classifier.labels[top])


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


class _MotionTransfer:
    def __init__(self, clips: Sequence[ObservedClip], rng: np.random.Generator) -> None:
        self._rng = rng
        self._actors = sorted({seen.clip.actor for seen in clips})
        self._rests: dict[tuple[int, int], Floats] = {}
        self._clips: dict[tuple[int, Obstruction | None], list[ObservedClip]] = defaultdict(list)
        for take, theirs in _by_take(clips).items():
            usual_faces = _usual_faces(theirs)
            if usual_faces:
                self._rests[take] = usual_faces[0]
                for seen in theirs:
                    self._clips[seen.clip.actor, seen.obstruction].append(seen)

    def calm_movement(
        self, face: EverydayFace, expression: str, others: Sequence[EverydayFace]
    ) -> Iterator[Performance]:
        """On average the face stays as it is in its photo."""
        calm = [seen for seen in self._clips_for(face) if seen.clip.expression == "neutral"]
        if calm:
            seen = calm[self._rng.integers(len(calm))]
            yield self._transfer(seen, seen.samples.mean(axis=0), face, expression, others)

    def emotion(self, face: EverydayFace, others: Sequence[EverydayFace]) -> Iterator[Performance]:
        wants_fear = self._rng.random() < FEAR_SHARE
        clips = [s for s in self._clips_for(face) if (s.clip.emotion == "fearful") == wants_fear]
        if clips:
            seen = clips[self._rng.integers(len(clips))]
            yield self._transfer(seen, self._rest_of(seen), face, seen.clip.expression, others)

    def _clips_for(self, face: EverydayFace) -> list[ObservedClip]:
        actor = self._actors[face.number % len(self._actors)]
        return self._clips[actor, face.observation.obstruction]

    def _rest_of(self, seen: ObservedClip) -> Floats:
        return self._rests[seen.clip.actor, seen.room]

    def _transfer(
        self,
        seen: ObservedClip,
        origin: Floats,
        face: EverydayFace,
        expression: str,
        others: Sequence[EverydayFace],
    ) -> Performance:
        """The face moves away from its photo as the actor does from `origin`."""
        photo = sample_of(face.observation)
        moved = _moved(photo, origin, seen.samples)
        observations = [
            (t, replace(own, states=row[STATES], head=row[HEAD], features=row[FEATURES]))
            for (t, own), row in zip(seen.observations, moved, strict=True)
        ]
        baseline = _moved(photo, origin, self._rest_of(seen)) + self._wandering(others)
        return Performance(seen.clip, "everyday", expression, observations, [baseline])

    def _wandering(self, faces: Sequence[EverydayFace]) -> Floats | float:
        if not faces:
            return 0.0
        first, second = self._rng.integers(len(faces), size=2)
        difference = sample_of(faces[first].observation) - sample_of(faces[second].observation)
        return self._rng.uniform(0, MOST_WANDERING) * difference


def _moved(photo: Floats, origin: Floats, samples: Floats) -> Floats:
    """photo + (samples - origin), with the states still within ±1 and the features of length 1."""
    moved = photo + samples - origin
    lengths = _unsquashed(photo) + _unsquashed(samples) - _unsquashed(origin)
    moved[..., STATES] = np.tanh(lengths)
    moved[..., FEATURES] = unit_length(moved[..., FEATURES])
    return np.asarray(moved, np.float32)


def _unsquashed(samples: Floats) -> Floats:
    return np.asarray(np.arctanh(samples[..., STATES].clip(-_LARGEST_STATE, _LARGEST_STATE)))

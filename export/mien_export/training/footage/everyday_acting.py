"""Everyday photos that act as the actors did: calm, afraid, or with another emotion.

If only actors were ever afraid, a model would learn what actors look like, and take every face
like theirs for a frightened one. So the people in the photos get every emotion too.

Nor may movement give the emotion away: a calm actor speaks without a pause and stares at the lens,
but calm people fall silent and look about. So a photo takes its emotion from one clip, and its
movement from any other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from mien.analysis.anxiety.grid import FEATURES, HEAD, STATES, sample_of
from mien.analysis.expression.classifier import Classifier
from mien.analysis.expression.labels import expression_named
from mien.analysis.records.observation import STATE_NAMES, Obstruction
from mien.common.arrays import Floats, unit_length
from mien_export.datasets.ravdess import Clip
from mien_export.training.footage.acted import ObservedClip, TimedObservation
from mien_export.training.footage.everyday import EverydayFace
from mien_export.training.footage.performances import SILENT_SAMPLES, Performance, by_take

# The least and the most by which a clip's movement is multiplied: once as a whole, and once more
# for each state.
MOVEMENT_GAINS = (0.2, 2.0)
STATE_GAINS = (0.5, 3.0)
# States are squashed to ±1. This keeps their inverse finite.
_LARGEST_STATE = 0.97

_Role = Literal["calm", "afraid", "other emotion"]
# An actor, and what hides their face.
_Cast = tuple[int, Obstruction | None]


class _Donor(NamedTuple):
    """A clip, and its actor's mean neutral samples in the same room."""

    seen: ObservedClip
    speaking: Floats
    silent: Floats


class _Repertoire:
    """The actors' clips, by who plays them and by what hides the face."""

    def __init__(self, clips: Sequence[ObservedClip], rng: np.random.Generator) -> None:
        self.actors = sorted({seen.clip.actor for seen in clips})
        self._rng = rng
        self._clips: dict[_Cast, list[ObservedClip]] = defaultdict(list)
        for seen in clips:
            self._clips[seen.clip.actor, seen.obstruction].append(seen)
        self._donors: dict[tuple[_Cast, _Role | None], list[_Donor]] = defaultdict(list)
        for donor in _donors(clips):
            cast = (donor.seen.clip.actor, donor.seen.obstruction)
            self._donors[cast, _role_in(donor.seen.clip)].append(donor)

    def draw_donor(self, cast: _Cast, role: _Role) -> _Donor | None:
        suitable = self._donors[cast, role]
        return suitable[self._rng.integers(len(suitable))] if suitable else None

    def draw_clip(self, cast: _Cast) -> ObservedClip:
        return self._clips[cast][self._rng.integers(len(self._clips[cast]))]


def everyday_performances(
    clips: Sequence[ObservedClip], faces: Sequence[EverydayFace], classifier: Classifier, seed: int
) -> list[Performance]:
    """A photo always acts as the same actor does, so folds by actor keep photos apart too."""
    rng = np.random.default_rng(seed)
    repertoire = _Repertoire(clips, rng)
    smiling = {face for face in faces if _is_smiling(face, classifier)}
    neutral_samples = [
        sample_of(face.observation)
        for face in faces
        if face not in smiling and face.observation.obstruction is None
    ]

    performances = []
    for face in faces:
        actor = repertoire.actors[face.number % len(repertoire.actors)]
        cast = (actor, face.observation.obstruction)
        photo = sample_of(face.observation)
        for role in _roles_for(is_smiling=face in smiling):
            donor = repertoire.draw_donor(cast, role)
            if donor is None:
                continue
            performance = Performance(
                clip=donor.seen.clip,
                setting="everyday",
                expression="happiness" if face in smiling else donor.seen.clip.expression,
                observations=_acted(photo, donor, repertoire.draw_clip(cast), rng),
                baselines=[_wandered(photo, neutral_samples, rng)],
            )
            performances.append(performance)
    return performances


def _donors(clips: Sequence[ObservedClip]) -> Iterator[_Donor]:
    for take in by_take(clips).values():
        neutral = [seen.samples for seen in take if seen.clip.emotion == "neutral"]
        if neutral:
            speaking = np.concatenate(neutral).mean(axis=0)
            silent = np.concatenate([samples[:SILENT_SAMPLES] for samples in neutral]).mean(axis=0)
            yield from (_Donor(seen, speaking, silent) for seen in take)


def _role_in(clip: Clip) -> _Role | None:
    """Mild fear has none: on a stranger's face it cannot be told from serious talk."""
    if clip.expression == "neutral":
        return "calm"
    if clip.expression == "fear":
        return "afraid" if clip.strong else None
    return "other emotion"


def _roles_for(*, is_smiling: bool) -> tuple[_Role, ...]:
    return ("calm",) if is_smiling else ("calm", "afraid", "other emotion")


def _is_smiling(face: EverydayFace, classifier: Classifier) -> bool:
    """FairFace has no such labels, but nearly all of its faces are neutral or smiling."""
    top = int(classifier.logits(face.observation.features).argmax())
    return expression_named(classifier.labels[top]) == "happiness"


def _acted(
    photo: Floats, donor: _Donor, mover: ObservedClip, rng: np.random.Generator
) -> list[TimedObservation]:
    """The photo takes on all of the donor's emotion, and more or less of `mover`'s movement."""
    emotion = donor.seen.samples.mean(axis=0) - donor.speaking
    gain = _log_uniform(MOVEMENT_GAINS, 1, rng)
    speech = np.minimum(gain, 1) * (donor.speaking - donor.silent)
    movement = gain * (mover.samples - mover.samples.mean(axis=0))
    movement[:, STATES] *= _log_uniform(STATE_GAINS, len(STATE_NAMES), rng)
    shifted = _shifted(photo, donor.silent, donor.silent + emotion + speech + movement)
    return [
        (t, replace(own, states=row[STATES], head=row[HEAD], features=row[FEATURES]))
        for (t, own), row in zip(mover.observations, shifted, strict=True)
    ]


def _log_uniform(bounds: tuple[float, float], count: int, rng: np.random.Generator) -> Floats:
    least, most = np.log(bounds)
    return np.asarray(np.exp(rng.uniform(least, most, count)))


def _wandered(photo: Floats, others: list[Floats], rng: np.random.Generator) -> Floats:
    """Over minutes, posture and light can make a calm face as unlike itself as a stranger's is."""
    if not others:
        return photo
    other = others[rng.integers(len(others))]
    return np.asarray(photo + rng.random() * (other - photo))


def _shifted(photo: Floats, origin: Floats, samples: Floats) -> Floats:
    """photo + (samples - origin), with the states still within ±1 and the features of length 1."""
    shifted = photo + samples - origin
    lengths = _unsquashed(photo) + _unsquashed(samples) - _unsquashed(origin)
    shifted[..., STATES] = np.tanh(lengths)
    shifted[..., FEATURES] = unit_length(shifted[..., FEATURES])
    return np.asarray(shifted, np.float32)


def _unsquashed(samples: Floats) -> Floats:
    return np.asarray(np.arctanh(samples[..., STATES].clip(-_LARGEST_STATE, _LARGEST_STATE)))

"""Remembered resting faces: whom they are given to, and what that gains someone who arrives afraid.

A person rests in some clips, and arrives in clips with other words, before the same camera.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mien.analysis.bundle import Bundle
from mien.analysis.imaging.inference import Models
from mien.analysis.owners import RestingFace
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.observation import GRID_S
from mien.common.errors import MienError
from mien_export.datasets.ravdess import Clip
from mien_export.evaluation.alerts.folds import Cascades
from mien_export.evaluation.counts import Figures, share
from mien_export.training.footage.recorder import pictures_at_ticks


class Performer(NamedTuple):
    """The `bundle`'s cascade never saw them."""

    bundle: Bundle
    at_rest: list[Path]
    afraid: list[Path]


class _Arrival(NamedTuple):
    recognized: bool
    alerted: bool


def actors(clips: Sequence[Clip], bundle: Bundle, cascades: Cascades) -> dict[str, Performer]:
    def paths(actor: int, emotion: str, sentence: int) -> list[Path]:
        wanted = (actor, emotion, sentence)
        return [clip.path for clip in clips if (clip.actor, clip.emotion, clip.sentence) == wanted]

    return {
        str(actor): Performer(
            replace(bundle, cascade=cascades[actor]),
            at_rest=paths(actor, "neutral", sentence=1),
            afraid=paths(actor, "fearful", sentence=2),
        )
        for actor in sorted({clip.actor for clip in clips})
    }


def second_cast(folder: Path, bundle: Bundle) -> dict[str, Performer]:
    """Their clips are named ACTOR-SENTENCE-LABEL. The model of appearance never saw them either."""
    names = sorted({path.name.partition("-")[0] for path in folder.glob("*.mp4")})
    return {
        name: Performer(
            bundle,
            at_rest=sorted(folder.glob(f"{name}-*-neutral.mp4")),
            afraid=sorted(folder.glob(f"{name}-*-fear.mp4")),
        )
        for name in names
    }


def resting_figures(cast: Mapping[str, Performer]) -> Figures:
    models = Models()
    pipelines = {name: Pipeline(one.bundle, models=models) for name, one in cast.items()}
    faces = {}
    for name, performer in cast.items():
        if face := _resting_face(pipelines[name], performer.at_rest):
            faces[name] = face

    as_owner = []
    as_stranger = []
    unremembered = []
    for name in faces:
        pipeline, afraid = pipelines[name], cast[name].afraid
        others = {other: face for other, face in faces.items() if other != name}
        as_owner.append(_arrive(pipeline, afraid, {name: faces[name]}))
        as_stranger.append(_arrive(pipeline, afraid, others))
        unremembered.append(_arrive(pipeline, afraid, {}))
    return {
        "could be remembered": share([name in faces for name in cast]),
        "given their own": share([arrival.recognized for arrival in as_owner]),
        "given somebody else's": share([arrival.recognized for arrival in as_stranger]),
        "alert on arriving afraid": share([arrival.alerted for arrival in as_owner]),
        "the same with none remembered": share([arrival.alerted for arrival in unremembered]),
    }


def _resting_face(pipeline: Pipeline, paths: Iterable[Path]) -> RestingFace | None:
    pictures = [picture for path in paths for picture in pictures_at_ticks(path)]
    results = [pipeline.step(picture, index * GRID_S) for index, picture in enumerate(pictures)]
    tracks = [face.track for result in results for face in result.faces]
    try:
        return pipeline.owners.resting_face_of(tracks[-1]) if tracks else None
    except MienError:
        return None


def _arrive(
    pipeline: Pipeline, paths: Iterable[Path], known: Mapping[str, RestingFace]
) -> _Arrival:
    pipeline.close()
    pipeline.owners.know(known)
    recognized = False
    alerted = False
    pictures = (picture for path in paths for picture in pictures_at_ticks(path))
    for index, picture in enumerate(pictures):
        alerted |= bool(pipeline.step(picture, index * GRID_S).events)
        recognized |= bool(pipeline.owners.recognized)
    return _Arrival(recognized, alerted)

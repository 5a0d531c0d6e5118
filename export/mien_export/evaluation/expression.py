"""Expression through the whole pipeline: on still crops, and on video of other people."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.expression.labels import expression_named, index_among
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.results import Result
from mien.capture.files import read_frames
from mien.common.arrays import Floats, Ints
from mien_export.datasets.faces import Dataset
from mien_export.evaluation.counts import Figures, balanced, share
from mien_export.evaluation.head_pose import photos_with_angles
from mien_export.evaluation.outcome import outcome_of

PEDFE_EMOTIONS = {"p": "fear", "f": "happiness", "r": "anger"}
FRONTAL_DEG = 15
NO_LABEL = -1


def by_class(predicted: Ints, true: Ints, labels: tuple[str, ...]) -> Figures:
    return {labels[label]: share(predicted[true == label] == label) for label in np.unique(true)}


def _scores_of(result: Result) -> list[float] | None:
    """Of the largest face, if it was read."""
    expression = result.faces[0].expression if result.faces else None
    return list(expression.scores.values()) if expression else None


def _scores_in(pipeline: Pipeline, path: Path) -> Floats:
    """(frames, labels), of the frames in which the largest face was read."""
    pipeline.close()
    rows = []
    for frame in read_frames(path):
        scores = _scores_of(pipeline.step(frame.pixels_bgr, frame.t, thorough=frame.is_photo))
        if scores:
            rows.append(scores)
    return np.reshape(rows, (-1, len(pipeline.bundle.classifier.labels)))


def crops(bundle: Bundle, dataset: Dataset) -> Figures:
    """On the test split, or without one on the validation split. A blank crop counts as wrong."""
    split, faces = dataset.last_held_out
    pipeline = Pipeline(bundle)
    found = [_scores_of(pipeline.read_crop(crop)) for crop in faces.crops]
    is_read = np.array([scores is not None for scores in found])
    scores = np.array([scores for scores in found if scores])
    predicted = np.full(len(faces), NO_LABEL)
    predicted[is_read] = scores.argmax(axis=1)
    is_right = predicted == faces.labels

    trained_on = {crop.tobytes() for crop in dataset.train.crops}
    is_new = np.array([crop.tobytes() not in trained_on for crop in faces.crops])
    return {
        "split": split,
        "accuracy": share(is_right),
        "without copies of training faces": share(is_right[is_new]),
        "balanced": balanced(predicted, faces.labels),
        "calibration error": outcome_of(scores, faces.labels[is_read]).calibration_error,
        "by class": by_class(predicted, faces.labels, dataset.labels),
    }


def pedfe_clips(folder: Path) -> dict[Path, str]:
    """With their emotions."""
    clips = {}
    for path in sorted(folder.glob("*.mp4")):
        if name := re.fullmatch(r"\d+_([pfr])[gs]_\d+", path.stem):
            clips[path] = PEDFE_EMOTIONS[name[1]]
    return clips


def javanese_clips(folder: Path) -> dict[Path, str]:
    """With their emotions, which end their names."""
    named = {path: expression_named(path.stem.split("-")[-1]) for path in folder.glob("*.mp4")}
    return {path: emotion for path, emotion in sorted(named.items()) if emotion}


def labelled_clips(bundle: Bundle, clips: dict[Path, str]) -> Figures:
    """By each clip's mean scores. One in which no face is read counts as wrong."""
    labels = bundle.classifier.labels
    places = {emotion: index_among(labels, emotion) for emotion in clips.values()}
    candidates = [place for place in places.values() if place is not None]
    if not clips or len(candidates) < len(places):
        return {"not run": "no clips, or the bundle lacks one of their labels"}

    pipeline = Pipeline(bundle)
    sums = np.array([_scores_in(pipeline, path).sum(axis=0) for path in clips])
    is_read = sums.any(axis=1)
    true = np.array([places[emotion] for emotion in clips.values()])
    among_all = np.where(is_read, sums.argmax(axis=1), NO_LABEL)
    among_theirs = np.where(is_read, np.take(candidates, sums[:, candidates].argmax(1)), NO_LABEL)
    return {
        "its own emotion tops the set's others": share(among_theirs == true),
        "its own emotion tops all labels": share(among_all == true),
        "by class": by_class(among_theirs, true, labels),
    }


def at_rest(bundle: Bundle, data: Path) -> Figures:
    pipeline = Pipeline(bundle)
    neutral = index_among(bundle.classifier.labels, "neutral")

    def read_neutral(paths: Iterable[Path]) -> str:
        tops = [top for path in paths for top in _scores_in(pipeline, path).argmax(axis=1)]
        return share([top == neutral for top in tops])

    angles = photos_with_angles(data / "pointing04")
    frontal = [path for path, turn in angles.items() if max(map(abs, turn)) <= FRONTAL_DEG]
    return {
        "Pointing'04 photos within 15°": read_neutral(frontal),
        "frames of GRID's talkers": read_neutral(sorted(data.glob("clips/*.mpg"))),
    }

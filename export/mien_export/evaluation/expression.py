"""Expression, on still crops and on camera video."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle
from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.labels import index_among
from mien.analysis.pipeline import Pipeline
from mien.capture.files import read_frames
from mien.common.arrays import Floats, Ints
from mien_export.datasets.faces import Dataset
from mien_export.datasets.ravdess import HELD_OUT_ACTORS
from mien_export.evaluation.counts import Figures, balanced, share
from mien_export.evaluation.head_pose import photos_with_angles
from mien_export.evaluation.learning import own_examples
from mien_export.evaluation.outcome import outcome_of
from mien_export.packing.compress import all_decisions
from mien_export.packing.embeddings import features_of
from mien_export.recipes.cascade import CameraRecipe
from mien_export.training.camera import fit_correction, read_clips
from mien_export.training.clip_samples import ObservedClip

PEDFE_EMOTIONS = {"p": "fear", "f": "happiness", "r": "anger"}
FRONTAL_DEG = 15


def _by_class(predicted: Ints, true: Ints, labels: tuple[str, ...]) -> Figures:
    return {labels[label]: share(predicted[true == label] == label) for label in np.unique(true)}


def _mean_scores(pipeline: Pipeline, path: Path) -> tuple[Floats, Ints]:
    """Over the frames of a file in which the largest face is read; and each one's top label."""
    pipeline.close()
    results = (pipeline.step(f.pixels_bgr, f.t, f.is_photo) for f in read_frames(path))
    found = [result.faces[0].expression for result in results if result.faces]
    scores = np.array([[*expression.scores.values()] for expression in found if expression])
    scores = scores.reshape(-1, len(pipeline.bundle.classifier.labels))
    return scores.sum(axis=0) / max(len(scores), 1), scores.argmax(axis=1)


def crops(bundle: Bundle, dataset: Dataset) -> Figures:
    """On the test split, or without one on the validation split. A blank crop counts as wrong."""
    (split, faces), pipeline = [*dataset.held_out.items()][-1], Pipeline(bundle)
    found = [[face.expression for face in pipeline.read_crop(crop).faces] for crop in faces.crops]
    is_read = np.array([bool(expressions) for expressions in found])
    scores = np.array([[*read.scores.values()] for each in found for read in each if read])
    predicted = np.full(len(faces), -1)
    predicted[is_read] = scores.argmax(axis=1)
    trained_on = {crop.tobytes() for crop in dataset.train.crops}
    is_new = np.array([crop.tobytes() not in trained_on for crop in faces.crops])
    return {
        "split": split,
        "accuracy": share(predicted == faces.labels),
        "without copies of training faces": share((predicted == faces.labels)[is_new]),
        "balanced": balanced(predicted, faces.labels),
        "calibration error": outcome_of(scores, faces.labels[is_read]).calibration_error,
        "by class": _by_class(predicted, faces.labels, dataset.labels),
    }


def acted_clips(
    bundle: Bundle, clips: list[ObservedClip], dataset: Dataset, recipe: CameraRecipe, cache: Path
) -> Figures:
    """A clip's label is its highest mean score, with a correction that never saw its actor."""
    features, classifier = bundle.features, bundle.classifier
    web = WholeBank(
        features_of(features, dataset.validation.crops, cache),
        dataset.validation.labels.astype("u1"),
    )
    web_logits = all_decisions(classifier.model, web.features) / classifier.temperature
    readings, corrections = read_clips(classifier, clips), {}
    for actor in {reading.clip.actor for reading in readings} - {*HELD_OUT_ACTORS}:
        others = [r for r in readings if r.clip.actor not in (actor, *HELD_OUT_ACTORS)]
        corrections[actor] = bundle.camera and fit_correction(others, web, web_logits, recipe)
    corrected = [
        correct(r.logits, r.inputs)
        if (correct := corrections.get(r.clip.actor, bundle.camera))
        else r.logits
        for r in readings
    ]
    predicted, plain = (
        np.array([softmax(logits).mean(axis=0).argmax() for logits in each])
        for each in (corrected, [reading.logits for reading in readings])
    )
    true = np.array([reading.label for reading in readings])
    held_out = [*dataset.held_out.values()][-1]
    rows = features_of(features, held_out.crops, cache)
    rows_logits = all_decisions(classifier.model, rows) / classifier.temperature
    by_clip = dict(zip(readings, corrected, strict=True))
    return {
        "balanced": balanced(predicted, true),
        "balanced, without the camera's correction": balanced(plain, true),
        "by class": _by_class(predicted, true, classifier.labels),
        "with their own examples": own_examples(
            by_clip, clips, (rows_logits, rows, held_out.labels)
        ),
    }


def pedfe_clips(folder: Path) -> dict[Path, str]:
    names = {path: re.fullmatch(r"\d+_([pfr])[gs]_\d+", path.stem) for path in folder.glob("*.mp4")}
    return {path: PEDFE_EMOTIONS[name[1]] for path, name in sorted(names.items()) if name}


def pedfe(bundle: Bundle, folder: Path) -> Figures:
    pipeline, labels = Pipeline(bundle), bundle.classifier.labels
    places = {name: index_among(labels, name) for name in PEDFE_EMOTIONS.values()}
    clips, tops = {} if None in places.values() else pedfe_clips(folder), []
    for path in clips:
        scores = _mean_scores(pipeline, path)[0]
        tops.append(max(places, key=lambda name: scores[places[name]]) if scores.any() else "")
    true = np.array([*clips.values()])
    right = np.array(tops) == true
    by_class: Figures = {name: share(right[true == name]) for name in places}
    return {"its own emotion tops the other two": share(right), "by class": by_class}


def at_rest(bundle: Bundle, data: Path) -> Figures:
    pipeline, neutral = Pipeline(bundle), index_among(bundle.classifier.labels, "neutral")

    def read_neutral(paths: Iterable[Path]) -> str:
        return share([top == neutral for path in paths for top in _mean_scores(pipeline, path)[1]])

    angles = photos_with_angles(data / "pointing04")
    frontal = [path for path, turn in angles.items() if max(map(abs, turn)) <= FRONTAL_DEG]
    return {
        "Pointing'04 photos within 15°": read_neutral(frontal),
        "frames of GRID's talkers": read_neutral(sorted(data.glob("clips/*.mpg"))),
    }

"""The cascade on single clips, by their windows' mean score."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.features import Reference, window_features
from mien.analysis.anxiety.grid import Grid
from mien.analysis.anxiety.scoring import score_window
from mien.analysis.anxiety.windows import WINDOW_SAMPLES, Window
from mien.analysis.bundle import Bundle
from mien.analysis.pipeline import Pipeline
from mien.capture.files import read_frames
from mien.common.arrays import Floats
from mien_export.evaluation.alerts.folds import THRESHOLD, Cascades, reference_of, window_scores
from mien_export.evaluation.counts import Figures, balanced, share
from mien_export.evaluation.expression import pedfe_clips
from mien_export.evaluation.outcome import calibration_error
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.acted import acted_episodes
from mien_export.training.cascade.episodes import Episode
from mien_export.training.footage.performances import UNTROUBLED, Performance

CALIBRATION_BINS = 10


class ScoredClip(NamedTuple):
    emotion: str
    episode: Episode


def scored_clips(performances: Sequence[Performance], recipe: CascadeRecipe) -> list[ScoredClip]:
    """The studio's. They are judged against the actor's neutral clips, so those are out."""
    studio = [acted for acted in performances if acted.setting == "studio"]
    chosen = [acted for acted in studio if acted.clip.emotion != "neutral"]
    pairs = zip(chosen, acted_episodes(chosen, recipe), strict=True)
    return [ScoredClip(acted.clip.emotion, episode) for acted, episode in pairs if episode.windows]


def clip_accuracies(cascades: Cascades, clips: list[ScoredClip], personal: float = 1.0) -> Figures:
    """`personal` is the weight of the actor's own baseline, from 0 to 1."""
    scores = np.zeros(len(clips))
    for index, (_, episode) in enumerate(clips):
        scores[index] = window_scores(cascades[episode.person], episode, personal).mean()
    found = scores >= THRESHOLD
    fearful = np.array([episode.anxious for _, episode in clips])
    no_other_emotion = fearful | np.isin([emotion for emotion, _ in clips], UNTROUBLED)
    return {
        "fear against calm and happy, balanced": balanced(
            found[no_other_emotion], fearful[no_other_emotion]
        ),
        "fear against all, balanced": balanced(found, fearful),
        "AUC against all": round(float(roc_auc_score(fearful, scores)), 3),
    }


def single_clips(cascades: Cascades, clips: list[ScoredClip]) -> Figures:
    def dismissed(emotions: tuple[str, ...]) -> str:
        windows = standardized_windows(cascades, clips, emotions)
        return share([cascade.dismissal(window) is not None for cascade, window in windows])

    return clip_accuracies(cascades, clips) | {
        "calibration error": _calibration_error(cascades, clips),
        "calm and happy windows dismissed early": dismissed(UNTROUBLED),
        "fear windows dismissed early": dismissed(("fearful",)),
        "with no baseline of their own": clip_accuracies(cascades, clips, personal=0.0),
    }


def standardized_windows(
    cascades: Cascades, clips: list[ScoredClip], emotions: tuple[str, ...]
) -> list[tuple[Cascade, Floats]]:
    """Those of these emotions, each with the cascade that may judge it."""
    windows = []
    for emotion, episode in clips:
        if emotion in emotions:
            cascade = cascades[episode.person]
            reference = reference_of(cascade, episode)
            for window in episode.windows:
                windows.append((cascade, cascade.standardize(window_features(window, reference))))
    return windows


def _calibration_error(cascades: Cascades, clips: list[ScoredClip]) -> float:
    """Of windows' scores, with as much weight on fear as on the rest."""
    episodes = [episode for _, episode in clips]
    counts = [len(episode.windows) for episode in episodes]
    scores = np.concatenate([window_scores(cascades[each.person], each) for each in episodes])
    fearful = np.repeat([int(episode.anxious) for episode in episodes], counts)
    weights = np.repeat([episode.weight for episode in episodes], counts)
    weights /= np.bincount(fearful, weights)[fearful]
    return round(calibration_error(scores, fearful, CALIBRATION_BINS, weights), 3)


def pedfe(bundle: Bundle, cascade: Cascade, folder: Path) -> Figures:
    """These clips are too short to learn a baseline from, so each face is a stranger's."""
    pipeline = Pipeline(bundle)
    is_fear = []
    scores = []
    for path, emotion in pedfe_clips(folder).items():
        if emotion == "anger":
            continue
        samples = grid_samples(pipeline, path, ticks_only=True)
        if len(samples):
            is_fear.append(emotion == "fear")
            scores.append(_mean_score(cascade, samples))
    if len(set(is_fear)) < 2:
        return {"not run": f"no clips of fear and happiness in {folder}"}
    return {
        "fear above happiness, AUC": round(float(roc_auc_score(is_fear, scores)), 3),
        "clips": len(scores),
    }


def grid_samples(pipeline: Pipeline, path: Path, *, ticks_only: bool) -> Floats:
    """Of a video with one face."""
    pipeline.close()
    grid = Grid()
    samples = []
    for frame in read_frames(path):
        if ticks_only and not pipeline.needs(frame.t):
            continue
        faces = pipeline.observe(frame.pixels_bgr, frame.t).faces
        if faces and faces[0].observation:
            samples += [point.sample for point in grid.add(faces[0].observation, frame.t)]
    return np.array(samples)


def _mean_score(cascade: Cascade, samples: Floats) -> float:
    """Samples that do not fill a window are repeated."""
    samples = np.resize(samples, (max(len(samples), WINDOW_SAMPLES), samples.shape[1]))
    reference = Reference(cascade.typical_baseline, personal=0.0)
    starts = range(len(samples) - WINDOW_SAMPLES + 1)
    windows = [Window(0.0, samples[start : start + WINDOW_SAMPLES]) for start in starts]
    return float(np.mean([score_window(cascade, window, reference).score for window in windows]))

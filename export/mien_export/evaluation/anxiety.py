"""The cascade on single clips, each judged by a cascade that never saw its person."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.grid import Grid
from mien.analysis.anxiety.judgement import Judgement
from mien.analysis.anxiety.windows import WINDOW_SAMPLES
from mien.analysis.bundle import Bundle
from mien.capture.files import read_frames
from mien.common.arrays import Floats
from mien_export.evaluation.counts import Figures, balanced, share
from mien_export.evaluation.episodes import standardized, window_scores
from mien_export.evaluation.expression import pedfe_clips
from mien_export.evaluation.recording import Recorder
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.training.cascade.acted import UNTROUBLED, acted_episodes
from mien_export.training.cascade.examples import Episode
from mien_export.training.clip_samples import ObservedClip

CALIBRATION_BINS = 10


def scored_episodes(clips: list[ObservedClip], recipe: CascadeRecipe) -> list[tuple[str, Episode]]:
    """With their emotions. They are judged against the actor's neutral clips, so those are out."""
    ordered = sorted(clips, key=lambda observed: observed.clip.actor)
    pairs = zip(ordered, acted_episodes(ordered, recipe), strict=True)
    return [(o.clip.emotion, e) for o, e in pairs if o.clip.emotion != "neutral" and e.windows]


def clip_accuracies(cascades: dict[int, Cascade], scored: list[tuple[str, Episode]]) -> Figures:
    """A clip counts as fear if its windows' mean score is 0.5 or more."""
    scores = np.array([window_scores(cascades[e.person], e).mean() for _, e in scored])
    fearful = np.array([episode.anxious for _, episode in scored])
    plain = fearful | np.isin([emotion for emotion, _ in scored], UNTROUBLED)
    return {
        "fear against calm and happy, balanced": balanced(scores[plain] >= 0.5, fearful[plain]),
        "fear against all, balanced": balanced(scores >= 0.5, fearful),
        "AUC against all": round(float(roc_auc_score(fearful, scores)), 3),
    }


def _calibration_error(cascades: dict[int, Cascade], scored: list[tuple[str, Episode]]) -> float:
    """Of windows' scores, with as much weight on fear as on the rest."""
    rows = [
        (s, e.anxious, e.weight) for _, e in scored for s in window_scores(cascades[e.person], e)
    ]
    scores, fearful, weights = map(np.array, zip(*rows, strict=True))
    weights = weights / np.bincount(fearful, weights)[fearful.astype(int)] / 2
    gaps = np.bincount((scores * CALIBRATION_BINS).astype(int), weights * (scores - fearful))
    return round(float(np.abs(gaps).sum()), 3)


def single_clips(cascades: dict[int, Cascade], scored: list[tuple[str, Episode]]) -> Figures:
    def dismissed(emotions: tuple[str, ...]) -> str:
        return share(
            [
                cascades[episode.person].dismissal(window) is not None
                for emotion, episode in scored
                if emotion in emotions
                for window in standardized(cascades[episode.person], episode)
            ]
        )

    covered = {person: _as_if_covered(cascade) for person, cascade in cascades.items()}
    return clip_accuracies(cascades, scored) | {
        "calibration error": _calibration_error(cascades, scored),
        "calm and happy windows dismissed early": dismissed(UNTROUBLED),
        "fear windows dismissed early": dismissed(("fearful",)),
        "by eyelids and brows alone": clip_accuracies(covered, scored),
    }


def _as_if_covered(cascade: Cascade) -> Cascade:
    return replace(
        cascade,
        stage_weights=cascade.covered_weights[None],
        stage_biases=cascade.covered_bias[None],
        dismiss_below=np.full(1, np.finfo("f").max),
    )


def padded_samples(recorder: Recorder, path: Path, every_s: float = 0.0) -> Floats:
    """A clip's grid samples, repeated if they do not fill a window. `every_s` thins its frames."""
    grid, frames = Grid(), read_frames(path)
    ticks = recorder.record(((f.t, f.pixels_bgr) for f in frames), every_s)
    rows = [row for t, seen in ticks if seen for _, row in grid.add(seen[0][1], t)]
    return np.resize(rows, (max(len(rows), WINDOW_SAMPLES), len(rows[0]))) if rows else np.zeros(0)


def pedfe(bundle: Bundle, cascade: Cascade, folder: Path) -> Figures:
    """These clips are too short to learn a baseline from, so the typical person's stands in."""
    recorder, emotions, scores, gaps = Recorder(bundle), [], [], []

    def mean_score(samples: Floats) -> float:
        starts = range(len(samples) - WINDOW_SAMPLES + 1)
        windows = (samples[start : start + WINDOW_SAMPLES] for start in starts)
        return float(
            np.mean([Judgement(cascade, w, cascade.typical_baseline).score for w in windows])
        )

    for path, emotion in pedfe_clips(folder).items():
        if emotion != "anger" and len(samples := padded_samples(recorder, path)):
            emotions.append(emotion == "fear")
            scores.append(mean_score(samples))
            gaps.append(abs(scores[-1] - mean_score(padded_samples(recorder, path, every_s=0.25))))
    if len(set(emotions)) < 2:
        return {"not run": f"no clips of fear and happiness in {folder}"}
    return {
        "fear above happiness, AUC": round(float(roc_auc_score(emotions, scores)), 3),
        "clips": len(scores),
        "change in a score at 4 frames a second": f"mean {np.mean(gaps):.3f}, most {max(gaps):.3f}",
    }

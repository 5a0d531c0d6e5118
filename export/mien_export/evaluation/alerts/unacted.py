"""Video of people who are not acting. It has no labels, so these are shares, not errors."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from mien.analysis.bundle import Bundle
from mien.analysis.expression.labels import expression_named
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.results import Result
from mien.capture.files import read_frames
from mien_export.evaluation.alerts.stories import has_score
from mien_export.evaluation.counts import Figures, share


def unacted(bundle: Bundle, folder: Path) -> Figures:
    """Each clip is met afresh, with no baseline."""
    pipeline = Pipeline(bundle)
    paths = tqdm(sorted(folder.glob("*.mp4")), "un-acted clips", disable=None, leave=False)
    results = [result for path in paths for result in _at_ticks(pipeline, path)]
    with_a_face = [result for result in results if result.people]
    faces = [face for result in results for face in result.faces]
    anxieties = [face.anxiety for face in faces if face.anxiety]
    scored = [anxiety for anxiety in anxieties if anxiety.score is not None]
    expressions = [expression_named(face.expression.label) for face in faces if face.expression]
    statuses = Counter(anxiety.code or anxiety.status for anxiety in anxieties)
    status_shares: Figures = {
        status: f"{count / len(anxieties):.1%}" for status, count in statuses.most_common()
    }
    return {
        "minutes": round(len(results) * GRID_S / 60, 1),
        "time with a face that has a score": share([has_score(r) for r in with_a_face]),
        "scored time that is raised": share([anxiety.status != "calm" for anxiety in scored]),
        "alerts": sum(event.event == "start" for result in results for event in result.events),
        "faces read as surprise or fear": share([e in ("surprise", "fear") for e in expressions]),
        "faces by status": status_shares,
    }


def _at_ticks(pipeline: Pipeline, path: Path) -> Iterator[Result]:
    pipeline.close()
    for frame in read_frames(path):
        if pipeline.needs(frame.t):
            yield pipeline.step(frame.pixels_bgr, frame.t)

"""Running a study inside the test's own process, which saves a second of start-up each time."""

import csv

import numpy as np

from mien.analysis.settings import Analysis
from mien.study.batch import analyse_files
from mien.study.measures.findings import Findings
from mien.study.measures.series import SeriesBuilder
from mien.study.measures.signs import find_signs
from mien.study.run import StudyRun
from mien.study.settings import Settings, for_files

LABELS = ("neutral", "fear")


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def study(bundle, paths, out, *, with_video=False, spans=None, **settings):
    """Returns the paths that were analysed, and everything that the job and the tables gave."""
    analysed = []
    outputs = []

    def analyse(job, takes):
        analysed.extend(take.path for take in takes)
        outputs.extend(analyse_files(job, takes, cores=1, show=lambda files_done: None))

    run = StudyRun(
        out, Settings(bundle, for_files(Analysis()), **settings), spans, with_video=with_video
    )
    faults = run.run([str(path) for path in paths], analyse)
    return analysed, outputs + faults


def two_seats(left, right):
    """Each is a list of the sample's pictures, with None for an empty seat."""

    def seat(picture):
        return np.full((360, 320, 3), 255, np.uint8) if picture is None else picture[:, 160:480]

    return [np.hstack([seat(a), seat(b)]) for a, b in zip(left, right, strict=True)]


def made_up_face(track=1, *, label="neutral", **changes):
    """A face at rest, as a result has it. Each of the `changes` replaces the values of its name."""
    groups = {
        "anxiety": {"score": None, "personal": None, "code": None},
        "head": {"yaw": 0.0, "pitch": 0.0, "roll": 0.0},
        "gaze": {"yaw": 0.0, "pitch": 0.0},
        "lengths": {
            "eye_opening_mm": 9.0,
            "lip_gap_mm": 1.0,
            "lip_thickness_mm": 16.0,
            "lip_red_mm": 2.0,
        },
        "states": {"lip_corner_up": 0.0},
        "quality": {"eyes_hidden": False, "mouth_hidden": False},
        "gesture": {"hand_at_face": False},
    }
    for group in groups.values():
        group.update({name: changes[name] for name in group.keys() & changes.keys()})
    expression = {"label": label} if label else None
    return {"track": track, "box": [10, 10, 20, 20], "expression": expression, **groups}


def findings_of(frames, times_s=None, episodes=()):
    """`frames` holds each one's faces. By default they come one a second."""
    builder = SeriesBuilder(LABELS)
    for t, faces in zip(range(len(frames)) if times_s is None else times_s, frames, strict=True):
        builder.add({"t": t, "size": [100, 100], "faces": faces})
    series = builder.series()
    return Findings(series, find_signs(series), list(episodes))

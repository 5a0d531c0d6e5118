"""Marks and resting faces on real people. The bundle never saw actors 17 and 18."""

from dataclasses import replace

import numpy as np
import pytest

from mien.analysis.anxiety.corrector import Corrector
from mien.analysis.judging import Judge
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.observation import GRID_S
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, read_ravdess
from mien_export.evaluation.alerts import corrections, resting
from mien_export.training.footage.acted import STUDIO
from mien_export.training.footage.recorder import pictures_at_ticks
from support import data_folder

# So that there are alerts to mark, however cautious the built-in cascade is.
EAGER_LOGIT = 1.0


@pytest.fixture(scope="module")
def clips():
    clips = read_ravdess(data_folder() / "ravdess")
    return [clip for clip in clips if clip.actor in HELD_OUT_ACTORS]


def observed_take(bundle, clips):
    pipeline = Pipeline(bundle)
    take = {}
    ticks = 0
    for clip in clips:
        pictures = enumerate(pictures_at_ticks(clip.path), start=ticks)
        take[clip] = [pipeline.observe(picture, tick * GRID_S) for tick, picture in pictures]
        ticks += len(take[clip])
    return take


@pytest.mark.parametrize("actor", HELD_OUT_ACTORS)
def test_a_mark_reaches_other_words_and_a_mark_of_right_shields_them(bundle, clips, actor):
    """Fear stands in for the false alert, since every cascade has that one."""
    emotions = ("neutral", "calm", "fearful")
    theirs = [clip for clip in clips if clip.actor == actor and clip.emotion in emotions]
    sittings = corrections.sittings_in(observed_take(bundle, theirs), STUDIO)
    taught, tested = (stories[corrections.FEAR] for stories in sittings.values())

    cascade = replace(bundle.cascade, bias=bundle.cascade.bias + EAGER_LOGIT)

    def alerts(story, marks=()):
        return corrections.alerts_in(story, cascade, "high", marks)

    def mean_score(story, marks=()):
        judge = Judge(cascade)
        judge.corrector = Corrector(marks) if marks else None
        results = [result for result in judge.replay(story.frames) if story.is_during(result.t)]
        return np.mean([face.anxiety.score or 0 for result in results for face in result.faces])

    wrong = alerts(taught)
    right = [alert._replace(verdict="right") for alert in alerts(tested)]
    assert wrong
    assert right
    assert alerts(taught, wrong) == alerts(taught, wrong + right) == []
    assert mean_score(tested, wrong) < mean_score(tested) - 0.05
    assert mean_score(tested, wrong + right) > mean_score(tested, wrong) + 0.05


def test_a_resting_face_is_given_to_its_owner_alone(bundle, clips):
    cast = resting.actors(clips, bundle, dict.fromkeys(HELD_OUT_ACTORS, bundle.cascade))
    figures = resting.resting_figures(cast)
    assert "(2 of 2;" in figures["given their own"]
    assert "(0 of 2;" in figures["given somebody else's"]

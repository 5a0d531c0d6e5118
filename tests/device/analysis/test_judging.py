"""The seam between observing and judging."""

from dataclasses import replace

import pytest

import released
from mien.analysis.bundle import read_bundle
from mien.analysis.judging import Judge
from mien.analysis.pipeline import Pipeline
from support import SAMPLE_FEAR_S


def observe(pipeline, pictures):
    return [pipeline.observe(picture, index / 4) for index, picture in enumerate(pictures)]


@pytest.fixture(scope="module")
def frames(bundle, sample):
    return observe(Pipeline(bundle), sample)


def test_a_replay_gives_what_the_pipeline_gives(pipeline, sample, frames):
    live = [pipeline.step(picture, index / 4) for index, picture in enumerate(sample)]
    replayed = list(Judge(pipeline.bundle.cascade).replay(frames))
    assert [result.faces for result in replayed] == [result.faces for result in live]
    assert [e.t for r in replayed for e in r.events] == [e.t for r in live for e in r.events] != []


def test_a_face_that_has_shown_no_life_cannot_alert(bundle, frames):
    lifeless = [replace(f, faces=(replace(f.faces[0], settled=False),)) for f in frames]
    results = list(Judge(bundle.cascade).replay(lifeless))
    assert {(result.faces[0].anxiety.status, result.events) for result in results} == {
        ("calibrating", ())
    }


def test_a_face_that_returns_between_ticks_does_not_get_its_old_score(bundle, frames):
    between_ticks = replace(frames[0].faces[0], observation=None, settled=True)
    back = replace(frames[20], t=frames[20].t + 3.1, faces=(between_ticks,))
    *_, before, after = Judge(bundle.cascade).replay([*frames[:21], back])
    assert before.faces[0].anxiety.status == "calm"
    assert (after.faces[0].anxiety.status, after.faces[0].anxiety.score) == ("calibrating", None)


def test_a_baseline_outlasts_a_lost_camera(bundle, frames):
    judge = Judge(bundle.cascade)
    later = [replace(frame, t=frame.t + 60) for frame in frames[:12]]
    *_, result = judge.replay(frames[:48] + later)
    assert result.faces[0].anxiety.personal > 0.9


def test_a_released_bundle_still_alerts_in_the_fear_and_nowhere_else(tmp_path, sample):
    pipeline = Pipeline(read_bundle(released.bundle(tmp_path)))
    results = list(pipeline.judge.replay(observe(pipeline, sample)))
    start, end = (event for result in results for event in result.events)
    assert SAMPLE_FEAR_S[0] < start.t < SAMPLE_FEAR_S[1] < end.t

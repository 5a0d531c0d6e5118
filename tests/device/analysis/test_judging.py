"""The seam between observing and judging."""

from dataclasses import replace

import pytest

import released
from mien.analysis.bundle import read_bundle
from mien.analysis.judging import Judge
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.results import Merger
from mien.analysis.settings import Analysis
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


def events_of(results):
    return [event for result in results for event in result.events]


@pytest.fixture(scope="module")
def alarmed(bundle, frames):
    """The index of the first frame after the one that starts the alert."""
    results = Judge(bundle.cascade).replay(frames)
    return 1 + next(index for index, result in enumerate(results) if result.events)


def test_a_doubted_face_keeps_showing_its_open_alert(bundle, frames, alarmed):
    doubted = replace(frames[alarmed].faces[0], observation=None, settled=False)
    story = [*frames[:alarmed], replace(frames[alarmed], faces=(doubted,))]
    *_, result = Judge(bundle.cascade).replay(story)
    assert result.faces[0].anxiety.status == "alert"
    assert result.settled == frozenset()


def as_track(frame, track, **fields):
    (observed,) = frame.faces
    renumbered = replace(observed, face=replace(observed.face, track=track))
    return replace(frame, faces=(renumbered,), **fields)


def test_an_alert_goes_on_when_its_newcomer_turns_out_to_be_known(bundle, frames, alarmed):
    before = [replace(frame, t=frame.t - 60) for frame in frames[:48]]
    as_newcomer = [as_track(frame, 2, remembered=frozenset({1, 2})) for frame in frames[:alarmed]]
    merger = replace(frames[alarmed], merged=(Merger(newcomer=2, known=1),))
    story = [*before, *as_newcomer, merger, *frames[alarmed + 1 :]]
    results = list(Judge(bundle.cascade).replay(story))
    start, end = events_of(results)
    assert (start.track, end.track, end.id, end.cause) == (2, 1, start.id, "calmed")
    assert [result.merged for result in results if result.merged] == [((2, 1),)]


def test_an_alert_goes_on_when_its_person_returns_as_a_newcomer(bundle, frames, alarmed):
    merged_at = alarmed + 6
    both = frozenset({1, 2})
    as_newcomer = [as_track(frame, 2, remembered=both) for frame in frames[alarmed:merged_at]]
    merger = replace(frames[merged_at], merged=(Merger(newcomer=2, known=1),))
    story = [*frames[:alarmed], *as_newcomer, merger, *frames[merged_at + 1 :]]
    start, end = events_of(Judge(bundle.cascade).replay(story))
    assert (start.track, end.track, end.id, end.cause) == (1, 1, start.id, "calmed")


def test_a_new_sensitivity_holds_at_once_for_a_face_that_is_known(bundle, frames):
    def first_alert_s(at_first, later):
        pipeline = Pipeline(bundle, Analysis(sensitivity=at_first))
        list(pipeline.judge.replay(frames[:40]))
        pipeline.adjust(Analysis(sensitivity=later))
        return events_of(pipeline.judge.replay(frames[40:]))[0].t

    assert first_alert_s("normal", "high") == first_alert_s("high", "high")
    assert first_alert_s("normal", "high") < first_alert_s("normal", "normal")


def test_a_new_zone_drops_its_face_and_gives_it_back_as_the_same_track(pipeline, sample):
    def tracks(first, last):
        results = [pipeline.step(sample[index], index / 4) for index in range(first, last)]
        return [face.track for face in results[-1].faces]

    assert tracks(0, 12) == [1]
    pipeline.adjust(Analysis(ignore=[[0, 0, 1, 1]]))
    assert tracks(12, 14) == []
    pipeline.adjust(Analysis())
    assert tracks(14, 22) == [1]

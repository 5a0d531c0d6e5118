"""The grid, the baseline and the alert policy, on made-up timelines."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.anxiety import policy
from mien.analysis.anxiety.baseline import LEARN_S, PATIENCE_S, Baseline
from mien.analysis.anxiety.grid import Grid
from mien.analysis.anxiety.monitor import Monitor
from mien.analysis.anxiety.policy import AlertPolicy
from mien.analysis.anxiety.windows import HEAD_MOTION, WINDOW_SAMPLES, window_features
from mien.analysis.records.observation import GRID_S, Gesture, Observation
from support import SAMPLE_FEAR_S


def tell(alerts, timeline):
    """`timeline` is (seconds, score or None); yields the events of each stretch."""
    point = 0
    for duration_s, score in timeline:
        events = []
        for _ in range(round(duration_s / GRID_S)):
            point += 1
            events += alerts.expire(point * GRID_S)
            if score is not None:
                events += alerts.step(score, "signs", point * GRID_S)
        yield events


def test_hysteresis():
    timeline = [
        (2, 1.0, []),  # a startle is too short
        (10, 0.0, []),
        (30, 0.5, []),  # a middling score cannot raise it
        (5, 1.0, ["start"]),
        (30, 0.4, []),  # nor clear it
        (2, 0.0, []),  # nor can a short lull
        (5, 1.0, []),
        (12, None, []),  # nor a covered face
        (5, 1.0, []),
        (8, 0.0, ["calmed"]),
        (8, 1.0, ["start"]),
        (16, None, ["unreadable"]),
        (8, 1.0, ["start"]),
        (policy.TIMEOUT_S - 2, 1.0, ["timeout"]),
    ]
    told = tell(AlertPolicy(1), [row[:2] for row in timeline])
    assert [[e.cause or e.event for e in events] for events in told] == [row[2] for row in timeline]


def test_a_higher_sensitivity_raises_what_a_lower_one_does_not():
    raised = {
        level: [
            any(tell(AlertPolicy(1, level), [(20, score)])) for score in (0.45, 0.6, 0.75, 0.95)
        ]
        for level in policy.RAISE_LEVELS
    }
    assert [sum(raised[level]) for level in ("low", "normal", "high")] == [1, 2, 3]


def test_unwatched_time_does_not_count_toward_a_start():
    assert not any(tell(AlertPolicy(1), [(3, 1.0), (60, None), (1, 1.0)]))


@given(
    st.lists(st.tuples(st.integers(1, 20), st.sampled_from([None, 0, 0.4, 0.7, 1])), max_size=30)
)
def test_every_start_gets_exactly_one_end(timeline):
    alerts = AlertPolicy(1)
    events = [event for stretch in tell(alerts, timeline) for event in stretch]
    events += alerts.end("stopped", 1e4)
    assert [event.event for event in events] == ["start", "end"] * (len(events) // 2)
    assert [e.id for e in events[::2]] == [e.id for e in events[1::2]]
    assert len({event.id for event in events}) == len(events) // 2
    assert [event.t for event in events] == sorted(event.t for event in events)


def flat(value):
    return Observation(np.full(10, value), np.full(6, value), np.full(32, value))


@given(st.floats(0, 1e7), st.lists(st.floats(0.01, 1.2), min_size=1, max_size=50))
def test_the_grid_is_the_same_however_frames_fall(first_s, gaps_s):
    grid, times_s = Grid(), first_s + np.cumsum([0, *gaps_s])
    points = [point for t in times_s for point in grid.add(flat(t - first_s), t)]
    at_s = np.array([t for t, _ in points])
    assert len(points) == pytest.approx(sum(gaps_s) / GRID_S, abs=1.02)
    assert np.all(np.diff(at_s) == GRID_S)
    assert [row[0] for _, row in points] == pytest.approx(at_s - first_s, abs=0.002)


def test_the_grid_does_not_invent_a_long_gap():
    grid = Grid()
    assert [len(grid.add(flat(0), t)) for t in (0.0, 0.5, 9.0)] == [1, 2, 1]


def test_one_jump_is_not_head_motion():
    cut, restless = np.zeros((2, WINDOW_SAMPLES, 48))
    cut[4:], restless[::2] = 5, 5
    assert not window_features(cut, np.zeros(48))[HEAD_MOTION].any()
    assert window_features(restless, np.zeros(48))[HEAD_MOTION].all()


def learn(baseline, seconds, value, tense):
    for _ in range(round(seconds / GRID_S)):
        if baseline.mean is None:
            baseline.learn(np.full(48, value), tense)


def test_a_tense_arrival_is_not_learnt_as_the_usual_face():
    baseline = Baseline(np.zeros(48))
    learn(baseline, 30, 9.0, tense=True)
    assert baseline.mean is None
    learn(baseline, LEARN_S, 1.0, tense=False)
    assert set(baseline.mean) == {1.0}


def test_a_face_that_always_looks_tense_gets_a_baseline_in_the_end():
    baseline = Baseline(np.zeros(48))
    learn(baseline, PATIENCE_S + LEARN_S, 9.0, tense=True)
    assert set(baseline.mean) == {9.0}


@pytest.fixture
def calm_and_fear(pipeline, sample, monkeypatch):
    seen = []
    with monkeypatch.context() as patch:
        patch.setattr(Monitor, "observe", lambda _, observation, t: seen.append(observation) or [])
        for index, picture in enumerate(sample):
            pipeline.step(picture, index / 4)
    first, last = (round(4 * t) for t in SAMPLE_FEAR_S)
    return seen[:first], seen[first:last]


def watch(monitor, observations):
    return [
        event
        for index, observation in enumerate(observations)
        for event in monitor.expire(index / 4) + monitor.observe(observation, index / 4)
    ]


def test_long_tension_is_not_soaked_up_and_ends_by_timeout(bundle, calm_and_fear):
    calm, fear = calm_and_fear
    monitor = Monitor(bundle.cascade, 1)
    _, end = watch(monitor, calm + fear * 80)
    assert (end.cause, end.duration_s) == ("timeout", policy.TIMEOUT_S)


def test_someone_who_arrives_afraid_is_not_called_calm(bundle, calm_and_fear):
    calm, fear = calm_and_fear
    monitor = Monitor(bundle.cascade, 1)
    watch(monitor, fear * 3)
    assert monitor.anxiety.status == "calibrating"
    (start,) = watch(Monitor(bundle.cascade, 1), fear * 3 + calm + fear)
    assert start.t > len(fear * 3 + calm) / 4


def test_a_turned_head_is_judged_against_its_own_baseline(bundle, calm_and_fear):
    calm, fear = calm_and_fear

    def turned(observations):
        return [dataclasses.replace(o, head=o.head + np.eye(6)[0] * 35) for o in observations]

    def story(*parts):
        monitor = Monitor(bundle.cascade, 1)
        events = watch(monitor, [observation for part in parts for observation in part])
        return len(events), monitor.anxiety.status

    assert story(calm, turned(calm[:20])) == (0, "calm")
    assert story(calm, turned(fear[:28])) == (0, "calibrating")
    assert story(calm, turned(calm[:20]), calm[:10]) == (0, "calm")
    assert story(calm, turned(calm), turned(fear)) == (1, "alert")
    assert story(calm, fear, turned(fear * 3)) == (1, "alert")


def test_gestures_raise_the_score_and_are_named_but_cannot_alarm_a_calm_face(bundle, calm_and_fear):
    calm, fear = calm_and_fear

    def after(observations, gesture):
        monitor = Monitor(bundle.cascade, 1)
        events = watch(
            monitor, calm + [dataclasses.replace(o, gesture=gesture) for o in observations]
        )
        return monitor.anxiety, events

    (still, _), (restless, _) = (after(fear[:-4], Gesture(False, level)) for level in (0, 1))
    assert restless.score > still.score
    assert ("body restless" in restless.reason, "body restless" in still.reason) == (True, False)
    anxiety, events = after(calm * 5, Gesture(True, 1))
    assert (anxiety.status, events) == ("calm", [])


def test_a_hand_over_the_mouth_leaves_the_eyes_to_judge_by(bundle, calm_and_fear):
    calm, fear = calm_and_fear

    usual = np.mean([observation.states for observation in calm], axis=0)

    def covered(observations, strength=1):
        hidden = np.arange(10) < 4
        states = [np.where(hidden, 1, usual + strength * (o.states - usual)) for o in observations]
        return [
            Observation(shown, o.head, -o.features, Gesture(True, 0))
            for shown, o in zip(states, observations, strict=True)
        ]

    assert watch(Monitor(bundle.cascade, 1), calm + covered(calm * 3)) == []
    # With less to go by, mien wants a plainer fear than the sample's, which averaging has softened.
    (start,) = watch(Monitor(bundle.cascade, 1), calm + covered(fear * 2, strength=2))
    assert "hand at the face" in start.reason


def test_the_reason_names_what_moved(bundle, calm_and_fear):
    calm, fear = calm_and_fear
    eye_open = 4
    usual_eyes = np.mean([observation.states[eye_open] for observation in calm])

    def reason(observations):
        monitor = Monitor(bundle.cascade, 1)
        watch(monitor, calm + observations[:-4])
        return monitor.anxiety.reason

    assert "eyes wide" in reason(fear)
    for observation in fear:
        observation.states[eye_open] = usual_eyes
    assert "eyes wide" not in reason(fear)

"""When scores become an alert, on made-up timelines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.anxiety.policy import RAISE_LEVELS, TIMEOUT_S, AlertPolicy
from mien.analysis.records.observation import GRID_S


def tell(policy, timeline, **options):
    """`timeline` is (seconds, score or None); yields the events of each stretch."""
    point = 0
    for duration_s, score in timeline:
        events = []
        for _ in range(round(duration_s / GRID_S)):
            point += 1
            events += policy.expire(point * GRID_S)
            if score is not None:
                events += policy.step(score, {"eyes wide": 1.0}, point * GRID_S, **options)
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
        (TIMEOUT_S - 2, 1.0, ["timeout"]),
        (60, 1.0, []),  # the same face does not alert again
        (5, 0.0, []),
        (8, 1.0, ["start"]),  # until it has been calm
    ]
    told = tell(AlertPolicy(1), [row[:2] for row in timeline])
    assert [[e.cause or e.event for e in events] for events in told] == [row[2] for row in timeline]


def test_a_higher_sensitivity_raises_what_a_lower_one_does_not():
    def raised(sensitivity):
        scores = (0.45, 0.6, 0.75, 0.95)
        return sum(any(tell(AlertPolicy(1, sensitivity), [(20, score)])) for score in scores)

    assert {level: raised(level) for level in RAISE_LEVELS} == {"low": 1, "normal": 2, "high": 3}


def test_fear_that_comes_and_goes_alerts_and_is_never_calm_in_between():
    policy = AlertPolicy(1)
    timeline = [(2.5, 0.99), (1.5, 0.05)] * 5
    events = []
    for stretch in tell(policy, timeline):
        events += stretch
        assert policy.is_raised
    assert [event.event for event in events] == ["start"]


def test_a_moments_emphasis_in_calm_talk_raises_nothing():
    policy = AlertPolicy(1)
    for _ in tell(policy, [(5, 0.0), (1, 1.0)] * 10):
        assert not policy.is_raised


def test_unwatched_time_does_not_count_toward_a_start():
    assert not any(tell(AlertPolicy(1), [(2, 1.0), (60, None), (2, 1.0)]))


def test_the_first_score_is_the_level_at_once_but_raises_no_alert_sooner():
    policy = AlertPolicy(1)
    assert not any(tell(policy, [(GRID_S, 0.9)]))
    assert policy.level == pytest.approx(0.9)
    (newcomer,) = next(tell(AlertPolicy(1), [(10, 0.9)]))
    _, (after_calm,) = tell(AlertPolicy(1), [(20, 0.0), (10, 0.9)])
    assert newcomer.t == after_calm.t - 20


def test_scores_that_may_not_lower_the_level_keep_an_alert_open():
    policy = AlertPolicy(1)
    events = [
        e for stretch in tell(policy, [(8, 1.0), (30, 0.0)], may_lower=False) for e in stretch
    ]
    assert [event.event for event in events] == ["start"]


def test_an_alert_whose_face_was_lost_lasted_until_then():
    (start,), (end,) = tell(AlertPolicy(1), [(10, 1.0), (20, None)])
    assert (end.t, end.duration_s) == (10, 10 - start.t)


@given(
    st.lists(st.tuples(st.integers(1, 20), st.sampled_from([None, 0, 0.4, 0.7, 1])), max_size=30)
)
def test_every_start_gets_exactly_one_end(timeline):
    policy = AlertPolicy(1)
    events = [event for stretch in tell(policy, timeline) for event in stretch]
    events += policy.end("stopped", 1e4)
    assert [event.event for event in events] == ["start", "end"] * (len(events) // 2)
    assert [e.id for e in events[::2]] == [e.id for e in events[1::2]]
    assert len({event.id for event in events}) == len(events) // 2
    assert [event.t for event in events] == sorted(event.t for event in events)

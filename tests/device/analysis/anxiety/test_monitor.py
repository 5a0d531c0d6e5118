"""Timelines made of the built-in clip's calm and fear, observed once and judged many times."""

from dataclasses import replace

import numpy as np
import pytest

from mien.analysis.anxiety.monitor import Monitor
from mien.analysis.anxiety.policy import TIMEOUT_S
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.observation import GRID_S, STATE_NAMES, Gesture
from support import SAMPLE_FEAR_S


@pytest.fixture(scope="module")
def observations(bundle, sample):
    pipeline = Pipeline(bundle)
    frames = [pipeline.observe(picture, index * GRID_S) for index, picture in enumerate(sample)]
    return [frame.faces[0].observation for frame in frames]


@pytest.fixture(scope="module")
def calm(observations):
    return observations[: round(SAMPLE_FEAR_S[0] / GRID_S)]


@pytest.fixture(scope="module")
def fear(observations):
    first, last = (round(t / GRID_S) for t in SAMPLE_FEAR_S)
    return observations[first + 2 : last - 2]


@pytest.fixture
def watch(bundle):
    """Gives the events of a timeline, and the anxiety after each of its observations."""

    def watch(timeline, cascade=bundle.cascade):
        monitor = Monitor(cascade, track=1)
        events = []
        anxieties = []
        for index, observation in enumerate(timeline):
            events += monitor.policy.expire(index * GRID_S)
            events += monitor.observe(observation, index * GRID_S)
            anxieties.append(monitor.anxiety_at(index * GRID_S))
        return events, anxieties

    return watch


@pytest.fixture
def trusting(bundle):
    """The clip's fear is an average of many, and too mild for the built-in caution with strangers.

    tests/system has real actors who arrive afraid, judged by the built-in cascade.
    """
    return replace(bundle.cascade, stranger_bias=np.ones((), np.float32))


def changed(observations, **fields):
    return [replace(observation, **fields) for observation in observations]


def statuses(anxieties):
    return {anxiety.status for anxiety in anxieties}


def test_a_newcomer_is_judged_from_two_seconds_and_ever_more_personally(watch, calm):
    _, anxieties = watch(calm)
    assert statuses(anxieties[:7]) == {"calibrating"}
    assert statuses(anxieties[7:]) == {"calm"}
    assert anxieties[7].personal == 0
    assert anxieties[-1].personal > 0.95


def test_someone_who_arrives_afraid_alerts_and_is_never_called_calm(watch, fear, trusting):
    timeline = fear * round(1.5 * TIMEOUT_S / GRID_S / len(fear))
    (start, end), anxieties = watch(timeline, trusting)
    assert start.t < 10
    assert (end.cause, end.duration_s) == ("timeout", TIMEOUT_S)
    assert "calm" not in statuses(anxieties)
    assert (anxieties[-1].status, anxieties[-1].personal) == ("elevated", 0)


def test_long_fear_after_calm_is_not_soaked_up(watch, calm, fear):
    _, anxieties = watch(calm + fear * 100)
    assert "calm" not in statuses(anxieties[len(calm) + 16 :])


@pytest.mark.parametrize("turn_deg", [(20, 0), (0, -20), (-35, 0)])
def test_a_turned_head_neither_hides_fear_nor_makes_it(watch, calm, fear, trusting, turn_deg):
    def turned(observations):
        return [replace(o, head=o.head + np.pad(turn_deg, (0, 4))) for o in observations]

    (start,), _ = watch(calm + turned(fear * 3), trusting)
    assert start.t < len(calm) * GRID_S + 10
    events, anxieties = watch(calm + turned(calm * 2))
    assert (events, statuses(anxieties[7:])) == ([], {"calm"})


def test_restlessness_raises_the_score_and_is_named_but_cannot_alarm_a_calm_face(watch, calm, fear):
    still, restless = (
        watch(calm + changed(fear, gesture=Gesture(restless=level)))[1][-1] for level in (0, 1)
    )
    assert restless.score > still.score
    assert "body restless" in restless.reason
    assert "body restless" not in still.reason
    events, anxieties = watch(calm + changed(calm * 5, gesture=Gesture(restless=1)))
    assert (events, anxieties[-1].status) == ([], "calm")


@pytest.mark.parametrize("obstruction", ["hand_at_face", "mouth_hidden", "eyes_hidden"])
def test_an_obstructed_face_is_never_calm_and_does_not_calm_an_alert(
    watch, calm, fear, obstruction
):
    """What is left to see looks calm here, which is the hardest case."""
    hidden = changed(calm * 2, obstruction=obstruction)
    events, anxieties = watch(calm + hidden)
    assert events == []
    assert {(a.status, a.code, a.score) for a in anxieties[len(calm) :]} == {
        ("unknown", obstruction, None)
    }
    events, anxieties = watch(calm + fear + hidden)
    assert [event.cause for event in events] == [None, "unreadable"]
    assert statuses(anxieties[len(calm + fear) :]) == {"alert", "unknown"}


def test_a_hand_at_a_frightened_face_adds_to_the_evidence(watch, calm, fear):
    touched = changed(fear, obstruction="hand_at_face", gesture=Gesture(hand_at_face=True))
    (plain,), _ = watch(calm + fear)
    (with_hand,), _ = watch(calm + touched)
    assert with_hand.t <= plain.t
    assert "hand at the face" in with_hand.reason


def test_an_alert_has_the_signs_of_its_reason_with_their_shares(watch, calm, fear):
    (start,), _ = watch(calm + fear)
    assert ", ".join(start.signs) == start.reason != ""
    assert sum(start.signs.values()) == pytest.approx(1, abs=0.03)


def test_the_reason_names_what_moved(watch, calm, fear):
    eye_open = STATE_NAMES.index("eye_open")
    usual = np.mean([observation.states[eye_open] for observation in calm])

    def reason_with_eyes(opening):
        is_eye = np.arange(len(STATE_NAMES)) == eye_open
        shown = [replace(o, states=np.where(is_eye, opening, o.states)) for o in fear]
        return watch(calm + shown)[1][-1].reason

    assert "eyes wide" in reason_with_eyes(usual + 0.7)
    assert "eyes wide" not in reason_with_eyes(usual)

import types
from dataclasses import replace

import pytest

from mien.common.errors import MienError
from mien.web.audience import HIDDEN_LASTS_S, Audience
from mien.web.live_state import KEPT_ENDED_ALERTS
from scripted_page import alert_start, person, unreadable


@pytest.fixture
def clock(monkeypatch):
    clock = types.SimpleNamespace(now_s=0.0)
    clock.monotonic = lambda: clock.now_s
    monkeypatch.setattr("mien.web.live_state.time", clock)
    monkeypatch.setattr("mien.web.audience.time", clock)
    return clock


@pytest.fixture
def state(clock, device):
    with device.serving():
        yield device.state


def test_the_timeline_tells_no_score_from_out_of_view(clock, device, state):
    device.show(person(1, score=0.25), unreadable(2), unreadable(3, "still_image"))
    clock.now_s = 0.24  # a tick's frame that comes a little early
    device.show()
    assert state.snapshot(since_s=-1)["timeline"] == [(0, {1: 0.25, 2: None}), (0.24, {})]
    assert state.snapshot(since_s=0)["timeline"] == [(0.24, {})]


def test_a_loop_that_stands_still_leaves_no_picture_and_nothing_to_teach(clock, device, state):
    device.show(person(1))
    assert len(state.recent_features(1)) == 1
    clock.now_s = 10
    snapshot = state.snapshot(since_s=-1)
    assert (snapshot["picture"], snapshot["result"]) == (None, None)
    with pytest.raises(MienError, match="Face 1"):
        state.recent_features(1)


def test_an_open_alert_is_never_pushed_out_by_others(state):
    state.on_events([alert_start(1)])
    for track in range(2, 100):
        start = alert_start(track)
        state.on_events([start, replace(start, event="end", cause="calmed")])
    first, *others = state.snapshot(since_s=-1)["alerts"]
    assert (first["track"], first["end_s"]) == (1, None)
    assert len(others) == KEPT_ENDED_ALERTS


def test_an_alert_whose_face_left_does_not_count_the_empty_room(clock, state):
    start = alert_start(1)
    state.on_events([start])
    clock.now_s = 20
    state.on_events([replace(start, event="end", cause="left", duration_s=5.0)])
    (alert,) = state.snapshot(since_s=-1)["alerts"]
    assert (alert["end_s"], alert["duration_s"]) == (5, 5)


def test_a_hidden_page_is_open_but_wants_no_frames(clock):
    audience = Audience()
    audience.page_is_visible("a")
    assert audience.is_watching()
    audience.page_is_hidden("a")
    audience.page_is_hidden("b")
    clock.now_s = 90
    audience.page_is_closed("b")
    assert audience.has_open_page()
    assert not audience.is_watching()
    clock.now_s = HIDDEN_LASTS_S + 1
    assert not audience.has_open_page()


def test_erasing_makes_an_open_page_drop_what_it_holds(device, state):
    start = alert_start(1)
    device.show(person(1))
    state.on_events([start, replace(start, event="end", cause="calmed")])
    before = state.snapshot(since_s=-1)
    state.on_erase()
    after = state.snapshot(since_s=-1)
    assert (after["timeline"], after["alerts"]) == ([], [])
    assert after["run"] != before["run"]

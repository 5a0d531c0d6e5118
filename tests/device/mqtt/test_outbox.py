import json
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.records.events import Event
from mien.common.errors import MienError
from mien.mqtt.outbox import Outbox
from mien.mqtt.payloads import EventPayload

LONG_AGO = "2001-01-01T00:00:00.000Z"


@pytest.fixture(autouse=True, scope="module")
def no_waiting_for_the_disk():
    """These tests save thousands of times, and none cuts the power."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.fsync", lambda descriptor: None)
        yield


def opened(path):
    return Outbox(path, EventPayload)


def event(alert, kind):
    happening = Event(str(alert), kind, track=1, score=0.9, reason="signs", t=5.0)
    if kind == "end":
        happening = replace(happening, duration_s=1.0, cause="calmed")
    return EventPayload.happening_now(happening, "hall", live=True)


def whole_alerts(alerts):
    return [event(alert, kind) for alert in alerts for kind in ("start", "end")]


def drain(outbox):
    sent = []
    while waiting := outbox.next_to_send():
        sent.append((waiting.id, waiting.event))
        outbox.delivered(waiting)
    return sent


def test_events_and_open_alerts_outlive_a_restart(tmp_path):
    events = [event("a", "start"), event("a", "end"), event("b", "start")]
    opened(tmp_path / "outbox.json").add(events)
    outbox = opened(tmp_path / "outbox.json")
    assert (outbox.view().open, outbox.view().recent) == (events[2:], events)
    assert outbox.next_to_send().time == events[0].time
    assert drain(outbox) == [("a", "start"), ("a", "end"), ("b", "start")]
    assert opened(tmp_path / "outbox.json").view().waiting == 0


def test_the_wait_is_measured_whatever_the_wall_clock_does(tmp_path):
    outbox = opened(tmp_path / "outbox.json")
    outbox.add([event("a", "start").model_copy(update={"time": LONG_AGO})])
    assert outbox.next_to_send().delay_s < 3600
    assert opened(tmp_path / "outbox.json").next_to_send().delay_s > 3600


@patch("mien.mqtt.outbox.MAX_WAITING", 8)
@given(st.lists(st.sampled_from([0, 1, 0, 1, "send"]), min_size=20, max_size=50))
def test_a_full_outbox_drops_whole_pairs_and_counts_them(tmp_path_factory, moves):
    outbox = opened(tmp_path_factory.mktemp("outbox") / "outbox.json")
    open_alerts = {}
    added = []
    sent = []
    for number, move in enumerate(moves):
        if move != "send":
            closing = move in open_alerts
            alert = open_alerts.pop(move) if closing else open_alerts.setdefault(move, str(number))
            added.append((alert, "end" if closing else "start"))
            outbox.add([event(*added[-1])])
        elif waiting := outbox.next_to_send():
            sent.append((waiting.id, waiting.event))
            outbox.delivered(waiting)
        assert outbox.view().waiting <= 8
    sent += drain(outbox)
    assert sent == [key for key in added if key in sent]
    lost = Counter(alert for alert, kind in added if (alert, kind) not in sent)
    assert set(lost.values()) <= {2}
    assert outbox.view().dropped == len(added) - len(sent)


def test_format_1_opens_whole(tmp_path):
    start = {
        "schema": 1,
        "id": "a",
        "event": "start",
        "device": "hall",
        "track": 2,
        "score": 0.8,
        "reason": "eyes wide",
        "time": "2026-12-31T10:00:00.000Z",
        "clock_synced": True,
        "delay_s": 0.0,
        "t": 4.5,
        "live": True,
    }
    stored = [start | {"duration_s": None, "cause": None}]
    (tmp_path / "outbox.json").write_text(
        json.dumps({"format": 1, "waiting": stored, "open": stored, "recent": stored, "dropped": 6})
    )
    view = opened(tmp_path / "outbox.json").view()
    assert [event.as_dict() for event in view.open + view.recent] == [start, start]
    assert (view.waiting, view.dropped) == (1, 6)


def test_a_damaged_outbox_is_kept_aside(tmp_path):
    (tmp_path / "outbox.json").write_text('{"format": 1, "waiting": [{"id"')
    assert opened(tmp_path / "outbox.json").view().waiting == 0
    (kept,) = tmp_path.glob("outbox.damaged-*")
    assert kept.read_text().endswith('"id"')


def test_an_outbox_of_a_later_format_is_left_alone(tmp_path):
    (tmp_path / "outbox.json").write_text('{"format": 2}')
    with pytest.raises(MienError, match="newer mien"):
        opened(tmp_path / "outbox.json")
    assert json.loads((tmp_path / "outbox.json").read_text()) == {"format": 2}


def test_events_still_go_out_when_the_disk_fails(tmp_path, caplog):
    outbox = opened(tmp_path / "gone" / "outbox.json")
    outbox.add([event("a", "start")])
    assert drain(outbox) == [("a", "start")]
    assert caplog.text.count("cannot be written") == 1
    assert "cannot be written" in outbox.fault
    (tmp_path / "gone").mkdir()
    outbox.save()
    assert outbox.fault is None
    assert [start.id for start in opened(tmp_path / "gone" / "outbox.json").view().open] == ["a"]


@given(st.floats(0, 1), st.integers(1, 100))
def test_one_damaged_stretch_loses_no_waiting_event(tmp_path_factory, where, length):
    path = tmp_path_factory.mktemp("outbox") / "outbox.json"
    events = [event("a", "start"), event("a", "end"), event("b", "start")]
    for second, untimed in enumerate(events):
        events[second] = untimed.model_copy(update={"time": f"2026-01-01T00:00:0{second}.000Z"})
    opened(path).add(events)
    content = bytearray(path.read_bytes())
    at = int(where * len(content))
    content[at : at + length] = bytes(length)
    path.write_bytes(content)
    outbox = opened(path)
    assert outbox.was_damaged
    assert [start.id for start in outbox.view().open] == ["b"]
    assert drain(outbox) == [("a", "start"), ("a", "end"), ("b", "start")]


@patch("mien.mqtt.outbox.MAX_WAITING", 58)
def test_after_a_crash_a_full_outbox_keeps_the_ends_of_starts_that_went_out(tmp_path):
    outbox = opened(tmp_path / "outbox.json")
    outbox.add(whole_alerts(range(29)))
    for _ in range(5):
        outbox.delivered(outbox.next_to_send().delayed_by(600))
    outbox = opened(tmp_path / "outbox.json")
    outbox.add(whole_alerts(range(29, 35)))
    assert outbox.view().dropped > 0
    assert ("2", "end") in drain(outbox)


def test_a_draft_left_by_a_crash_is_removed(tmp_path):
    (tmp_path / ".outbox.json.123.part").write_text("{")
    opened(tmp_path / "outbox.json")
    assert [*tmp_path.iterdir()] == []


def test_a_crash_repeats_no_delivered_event_that_would_still_pass_for_news(tmp_path):
    outbox = opened(tmp_path / "outbox.json")
    outbox.add(whole_alerts("ab"))
    for _ in range(3):
        outbox.delivered(outbox.next_to_send())
    assert drain(opened(tmp_path / "outbox.json")) == [("b", "end")]


def test_only_the_owner_can_read_the_outbox(tmp_path):
    path = tmp_path / "outbox.json"
    opened(path).add([event("a", "start")])
    assert path.stat().st_mode & 0o777 == 0o600

    damaged = tmp_path / "outbox.damaged-1"
    damaged.touch()
    for file in (path, damaged):
        file.chmod(0o644)
    opened(path)
    assert [file.stat().st_mode & 0o777 for file in (path, damaged)] == [0o600, 0o600]


def test_a_salvaged_end_follows_its_start_though_the_clock_was_set_back(tmp_path):
    path = tmp_path / "outbox.json"
    end = event(1, "end").model_copy(update={"time": LONG_AGO})
    opened(path).add([event(1, "start"), end])
    path.write_bytes(path.read_bytes()[:-1])

    salvaged = opened(path)

    assert (salvaged.next_to_send().event, salvaged.view().open) == ("start", [])

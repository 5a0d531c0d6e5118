import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.anxiety.policy import Event
from mien.common.errors import MienError
from mien.mqtt.outbox import Outbox
from mien.mqtt.payloads import EventPayload


def event(alert, kind):
    ending = (1.0, "calmed") if kind == "end" else ()
    return EventPayload.happening_now(
        Event(str(alert), kind, 1, 0.9, "signs", 5.0, *ending), "hall", True
    )


def drain(outbox):
    sent = []
    while waiting := outbox.next_to_send():
        sent.append((waiting.id, waiting.event))
        outbox.delivered(waiting)
    return sent


def test_events_and_open_alerts_outlive_a_restart(tmp_path):
    events = [event("a", "start"), event("a", "end"), event("b", "start")]
    Outbox(tmp_path / "outbox.json").add(events)
    outbox = Outbox(tmp_path / "outbox.json")
    assert (outbox.view().open, outbox.view().recent) == (events[2:], events)
    assert outbox.next_to_send().time == events[0].time
    assert drain(outbox) == [("a", "start"), ("a", "end"), ("b", "start")]
    assert Outbox(tmp_path / "outbox.json").view().waiting == 0


def test_the_wait_is_measured_whatever_the_wall_clock_does(tmp_path):
    outbox = Outbox(tmp_path / "outbox.json")
    outbox.add([event("a", "start").model_copy(update={"time": "2001-01-01T00:00:00.000Z"})])
    assert outbox.next_to_send().delay_s < 3600
    assert Outbox(tmp_path / "outbox.json").next_to_send().delay_s > 3600


@given(st.lists(st.sampled_from([0, 1, 0, 1, "send"]), min_size=20, max_size=50))
def test_a_full_outbox_drops_whole_pairs_and_counts_them(tmp_path_factory, moves):
    outbox = Outbox(tmp_path_factory.mktemp("outbox") / "outbox.json", max_waiting=8)
    open_alerts, added, sent = {}, [], []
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
        **{"schema": 1, "id": "a", "event": "start", "device": "hall", "track": 2, "score": 0.8},
        **{"reason": "eyes wide", "time": "2026-12-31T10:00:00.000Z", "clock_synced": True},
        **{"delay_s": 0.0, "t": 4.5, "live": True},
    }
    stored = [start | {"duration_s": None, "cause": None}]
    (tmp_path / "outbox.json").write_text(
        json.dumps({"format": 1, "waiting": stored, "open": stored, "recent": stored, "dropped": 6})
    )
    view = Outbox(tmp_path / "outbox.json").view()
    assert [event.as_dict() for event in view.open + view.recent] == [start, start]
    assert (view.waiting, view.dropped) == (1, 6)


def test_a_damaged_outbox_is_kept_aside(tmp_path):
    (tmp_path / "outbox.json").write_text('{"format": 1, "waiting": [{"id"')
    assert Outbox(tmp_path / "outbox.json").view().waiting == 0
    (kept,) = tmp_path.glob("outbox.damaged-*")
    assert kept.read_text().endswith('"id"')


def test_an_outbox_of_a_later_format_is_left_alone(tmp_path):
    (tmp_path / "outbox.json").write_text('{"format": 2}')
    with pytest.raises(MienError, match="newer mien"):
        Outbox(tmp_path / "outbox.json")
    assert json.loads((tmp_path / "outbox.json").read_text()) == {"format": 2}


def test_events_still_go_out_when_the_disk_fails(tmp_path, caplog):
    outbox = Outbox(tmp_path / "gone" / "outbox.json")
    outbox.add([event("a", "start")])
    assert drain(outbox) == [("a", "start")]
    assert caplog.text.count("cannot be written") == 1
    assert "cannot be written" in outbox.fault
    (tmp_path / "gone").mkdir()
    outbox.save()
    assert outbox.fault is None
    assert [start.id for start in Outbox(tmp_path / "gone" / "outbox.json").view().open] == ["a"]


@given(st.floats(0, 1), st.integers(1, 100))
def test_one_damaged_stretch_loses_no_waiting_event(tmp_path_factory, where, length):
    path = tmp_path_factory.mktemp("outbox") / "outbox.json"
    events = [event("a", "start"), event("a", "end"), event("b", "start")]
    Outbox(path).add(
        [e.model_copy(update={"time": f"2026-01-01T00:00:0{n}.000Z"}) for n, e in enumerate(events)]
    )
    content = bytearray(path.read_bytes())
    at = int(where * len(content))
    content[at : at + length] = bytes(length)
    path.write_bytes(content)
    outbox = Outbox(path)
    assert outbox.was_damaged
    assert [start.id for start in outbox.view().open] == ["b"]
    assert drain(outbox) == [("a", "start"), ("a", "end"), ("b", "start")]


def test_after_a_crash_a_full_outbox_keeps_the_ends_of_starts_that_went_out(tmp_path):
    outbox = Outbox(tmp_path / "outbox.json", max_waiting=58)
    outbox.add([event(alert, kind) for alert in range(29) for kind in ("start", "end")])
    for _ in range(5):
        outbox.delivered(outbox.next_to_send())
    outbox = Outbox(tmp_path / "outbox.json", max_waiting=58)
    outbox.add([event(alert, kind) for alert in range(29, 35) for kind in ("start", "end")])
    assert outbox.view().dropped > 0
    assert ("2", "end") in drain(outbox)


def test_a_draft_left_by_a_crash_is_removed(tmp_path):
    (tmp_path / ".outbox.json.123.part").write_text("{")
    Outbox(tmp_path / "outbox.json")
    assert [*tmp_path.iterdir()] == []

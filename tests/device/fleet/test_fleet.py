import io
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from fleets import alert, encoded, summary
from mien.cli.watch import watching
from mien.fleet.devices import Fleet
from mien.fleet.metrics import metrics_app
from mien.fleet.table import news_line, screen
from mien.mqtt.config import MqttConfig
from mien.mqtt.embedded_broker import embedded_broker, free_port
from mien.mqtt.payloads import EventPayload
from support import connected, wait_until

TOPICS = st.sampled_from(["status", "summary", "alerts", "health"])
VALUES = st.one_of(st.text(), st.integers(), st.floats(), st.none(), st.just(10**400))


def events_in(news):
    events = [item.what for item in news if isinstance(item.what, EventPayload)]
    return [(event.id, event.event) for event in events]


def drawn(fleet, news=(), height=30):
    console = Console(file=io.StringIO(), width=100)
    console.print(screen(fleet.snapshot(), [*map(news_line, news)], None, height))
    return console.file.getvalue()


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=16, max_size=16))
def test_each_event_is_told_once_though_the_broker_loses_and_repeats_them(fates):
    fleet = Fleet()
    events = [event for number in range(8) for event in alert(str(number))]
    news = fleet.hear("hall", "summary", encoded(summary([])), 0)
    for index, (copies, summary_first) in enumerate(fates):
        messages = [("alerts", events[index])] * copies
        messages.insert(0 if summary_first else copies, ("summary", summary(events[: index + 1])))
        for topic, payload in messages:
            news += fleet.hear("hall", topic, encoded(payload), index) + fleet.recover(index)
    told = events_in(news + fleet.recover(math.inf))
    assert sorted(told) == sorted((event.id, event.event) for event in events)
    assert all(told.index((id, "start")) < told.index((id, "end")) for id, _ in told)


def test_a_late_watcher_is_told_of_open_alerts_and_not_of_history():
    fleet = Fleet()
    fleet.hear("hall", "summary", encoded(summary([*alert("over"), alert("open")[0]])), 0)
    assert events_in(fleet.recover(math.inf)) == [("open", "start")]


@given(st.text(max_size=20), TOPICS, st.binary(), st.data())
def test_no_message_breaks_the_watch_or_reaches_the_terminal_raw(name, topic, junk, data):
    fleet = Fleet()
    start = alert("a", reason="\x1b[2J\x9b[/bold]\u202e")[0].as_dict()
    bent = start | {data.draw(st.sampled_from([*start])): data.draw(VALUES)}
    in_summary = summary([]).as_dict() | {"open_alerts": [bent], "people": data.draw(VALUES) or 1}
    news = fleet.hear(name, "status", b"online", 0) + fleet.hear(name, topic, junk or b"x", 0)
    for kind, payload in (("alerts", bent), ("summary", in_summary)):
        news += fleet.hear(name, kind, json.dumps(payload).encode(), 0)
    assert drawn(fleet, news + fleet.recover(math.inf)).replace("\n", "").isprintable()
    assert metrics_app(fleet.snapshot, bool).test_client().get("/metrics").status_code == 200


def test_the_table_puts_alerts_first_and_counts_what_does_not_fit():
    fleet = Fleet()
    for number in range(100):
        fleet.hear(f"d{number:02}", "status", b"offline" if number == 50 else b"online", 0)
    fleet.hear("d99", "summary", encoded(summary([alert("a")[0]])), 0)
    title, _, first, second, *rest = drawn(fleet, height=20).splitlines()
    assert title.startswith("99 of 100 online, 1 alerting")
    assert (first.split()[0], second.split()) == ("d99", ["d50", "offline"])
    assert "eyes wide" in first
    assert rest[-1].strip() == "and 90 more"


def test_an_alert_from_an_old_retained_summary_does_not_pass_for_fresh():
    long_ago = {"time": "2001-01-01T00:00:00.000Z"}
    start = alert("open")[0].model_copy(update=long_ago | {"clock_synced": True})
    fleet = Fleet()
    fleet.hear("hall", "summary", encoded(summary([start]).model_copy(update=long_ago)), 0)
    (news,) = fleet.recover(math.inf)
    assert news.what.is_late


@pytest.mark.parametrize(("status", "cannot_tell"), [("calm", 0), ("unknown", 1), (None, 1)])
def test_people_who_cannot_be_judged_show_as_such(status, cannot_tell):
    fleet = Fleet()
    fleet.hear("hall", "status", b"online", 0)
    fleet.hear("hall", "summary", encoded(summary([]).model_copy(update={"status": status})), 0)
    assert drawn(fleet).splitlines()[2].split() == ["hall", status or "unknown", "1"]
    metrics = metrics_app(fleet.snapshot, bool).test_client().get("/metrics").text
    assert f'mien_cannot_tell{{device="hall"}} {cannot_tell}.0' in metrics


def metrics_of(fleet):
    return metrics_app(fleet.snapshot, bool).test_client().get("/metrics").text


@pytest.mark.parametrize("mode", ["paused", "no_camera"])
def test_a_device_that_does_not_look_shows_no_empty_room(mode):
    blind = summary([]).model_copy(update={"mode": mode, "people": 0, "status": None})
    fleet = Fleet()
    fleet.hear("hall", "status", b"online", 0)
    (news,) = fleet.hear("hall", "summary", encoded(blind), 0)
    assert news.what == mode
    assert 'mien_cannot_tell{device="hall"} 1.0' in metrics_of(fleet)
    assert "mien_people{" not in metrics_of(fleet)


def fleet_with(**changes):
    fleet = Fleet()
    fleet.hear("hall", "status", b"online", 0)
    fleet.hear("hall", "summary", encoded(summary([]).model_copy(update=changes)), 0)
    return fleet


def test_a_muted_alert_does_not_pass_for_calm():
    fleet = fleet_with(status="alert")
    title, _, row, *_ = drawn(fleet).splitlines()
    assert "1 alerting" in title
    assert row.split() == ["hall", "alert", "1", "muted"]
    assert 'mien_alerting{device="hall"} 1.0' in metrics_of(fleet)


def test_a_dark_room_is_not_an_empty_one():
    assert "mien_people{" not in metrics_of(fleet_with(people=0, status="unknown"))
    assert 'mien_people{device="hall"} 0.0' in metrics_of(fleet_with(people=0, status=None))


def test_calm_does_not_outlast_a_summary_that_cannot_be_read():
    fleet = fleet_with(status="calm")
    fleet.hear("hall", "summary", b'{"status": "alert"}', 0)
    assert "calm" not in drawn(fleet)
    assert 'mien_cannot_tell{device="hall"} 1.0' in metrics_of(fleet)


def test_a_device_is_not_shown_as_calm_once_the_broker_is_lost():
    port = free_port()
    told = []
    config = MqttConfig(broker=f"mqtt://127.0.0.1:{port}")
    with watching(config, told.append) as (subscriber, _):
        with embedded_broker(port) as url, connected(url) as client:
            client.publish("mien/hall/status", "online", retain=True)
            client.publish("mien/hall/summary", encoded(summary([])), retain=True)
            wait_until(lambda: len(told) == 2)
        wait_until(lambda: told[-1].what == "unheard")
        metrics = metrics_app(subscriber.devices, bool).test_client().get("/metrics").text
    assert 'mien_online{device="hall"} 0.0' in metrics
    assert "mien_cannot_tell{" not in metrics

"""Against the embedded broker. tests/system has Mosquitto, with logins, TLS and restarts."""

import hashlib
import json
from itertools import groupby

import pytest
from jsonschema import ValidationError, validate

from mien.analysis.anxiety.policy import Event
from mien.analysis.bundle import DEFAULT_BUNDLE
from mien.mqtt.embedded_broker import embedded_broker, free_port
from mien.mqtt.payloads import EventPayload
from mien.mqtt.schemas import schemas
from support import MIEN, connected, listening, mien, wait_until


def test_every_topic_carries_what_it_should(broker, story):
    with listening(broker) as heard:
        run = mien("run", "--source", story, "--fast", "--broker", broker, "--device", "hall")
        assert (run.returncode, run.stdout) == (0, "")
        wait_until(lambda: "offline" in heard.texts("status"))
    assert heard.texts("status") == ["online", "offline"]
    start, end = heard.payloads("alerts")
    assert (start["event"], end["event"], end["id"]) == ("start", "end", start["id"])
    assert list(heard.payloads("state")[0]) == [
        "schema",
        "device",
        "time",
        "frame",
        "t",
        "size",
        "faces",
    ]
    alerting = next(summary for summary in heard.payloads("summary") if summary["open_alerts"])
    assert (alerting["mode"], alerting["people"], alerting["status"]) == ("running", 1, "alert")
    health = heard.payloads("health")[-1]
    assert health["bundle_sha256"] == hashlib.sha256(DEFAULT_BUNDLE.read_bytes()).hexdigest()
    with listening(broker) as late:
        wait_until(lambda: all(map(late.texts, ("status", "summary", "health", "home"))))
    assert {m.topic for m in late.messages} == {
        f"mien/hall/{n}" for n in ("status", "summary", "health", "home")
    }
    for name in ("alerts", "summary", "health", "home", "state"):
        for payload in heard.payloads(name):
            validate(payload, schemas()[name])
            with pytest.raises(ValidationError):
                validate(payload | {"time": 5}, schemas()[name])
    assert [m.topic for m in heard.messages][:2] == ["mien/hall/home", "mien/hall/status"]
    assert [k for k, _ in groupby(home["anxiety"] for home in heard.payloads("home"))] == [
        False,
        True,
        False,
    ]
    summary = late.payloads("summary")[-1]
    assert (summary["open_alerts"], summary["people"]) == ([], 0)
    assert [event["event"] for event in summary["events"]] == ["start", "end"]


def test_undelivered_events_are_counted_kept_and_sent_by_the_next_run(tmp_path, story):
    port = free_port()
    command = ["run", "--source", story, "--fast", "--state-dir", tmp_path / "kept"]
    run = mien(*command, "--broker", f"mqtt://127.0.0.1:{port}")
    assert run.returncode == 1
    assert run.stderr.count("cannot be reached") == 1
    assert "2 undelivered events" in run.stderr.splitlines()[-1]
    assert len(mien(*command).stdout.splitlines()) == 2
    with embedded_broker(port) as url, listening(url) as heard:
        assert mien(*command, "--broker", url).returncode == 0
        wait_until(lambda: "offline" in heard.texts("status"))
    events = heard.payloads("alerts")
    assert [event["event"] for event in events] == ["start", "end"] * 2
    assert events[0]["delay_s"] >= 10


def test_watch_shows_each_event_once_and_survives_rubbish(broker, start):
    event = Event("a", "start", 1, 0.9, "eyes\x1b[2J wide", 5.0)
    alert = json.dumps(EventPayload.happening_now(event, "hall", True).as_dict())
    with connected(broker) as client:
        client.publish("mien/hall/status", "online", qos=1, retain=True).wait_for_publish()
        watch = start(*MIEN, "watch", "--broker", broker)
        wait_until(lambda: "hall  online" in watch.stdout)
        for payload in (b"\xff", "[" * 5000, "[]", '{"id": 1}', alert, alert):
            client.publish("mien/hall/alerts", payload, qos=1).wait_for_publish()
        client.publish("mien/hall/status", "offline", qos=1).wait_for_publish()
        wait_until(lambda: "hall  offline" in watch.stdout)
    assert watch.stop() == 0
    assert watch.stdout.count("alert start") == watch.stdout.count("malformed") == 1
    assert "\x1b" not in watch.stdout

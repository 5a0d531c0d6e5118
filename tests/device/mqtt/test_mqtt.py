"""Against the embedded broker. tests/system has Mosquitto, with logins, TLS and restarts."""

import hashlib
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pytest
from jsonschema import ValidationError, validate

from fleets import alert, encoded
from mien.analysis.bundle import DEFAULT_BUNDLE
from mien.mqtt.embedded_broker import embedded_broker, free_port
from mien.mqtt.schemas import schemas
from mien.mqtt.topics import discovery_topic
from support import MIEN, Listener, connected, listening, mien, wait_until
from videos import encode

RETAINED = ("status", "summary", "health", "home", "controls")


class Story(NamedTuple):
    """What was heard as a file with one alert ran, and what a subscriber got afterwards."""

    heard: Listener
    late: Listener


@pytest.fixture(scope="module")
def told(story, tmp_path_factory):
    folder = tmp_path_factory.mktemp("told")
    with embedded_broker() as broker:
        with listening(broker) as heard:
            options = [f"--broker={broker}", f"--state-dir={folder}", f"--examples={folder}/none"]
            run = mien("run", "--source", story, "--fast", "--device=hall", *options)
            assert (run.returncode, run.stdout) == (0, "")
            wait_until(lambda: "offline" in heard.texts("status"))
        with listening(broker) as late:
            wait_until(lambda: all(map(late.texts, RETAINED)))
    return Story(heard, late)


def test_a_subscriber_hears_the_alert_between_online_and_offline(told):
    assert told.heard.texts("status") == ["online", "offline"]
    start, end = told.heard.payloads("alerts")
    assert (start["event"], end["event"], end["id"]) == ("start", "end", start["id"])
    alerting = next(summary for summary in told.heard.payloads("summary") if summary["open_alerts"])
    assert (alerting["mode"], alerting["people"], alerting["status"]) == ("running", 1, "alert")


def test_state_and_health_say_what_runs(told):
    keys = ["schema", "device", "time", "frame", "t", "size", "faces"]
    assert list(told.heard.payloads("state")[0]) == keys
    sha256 = hashlib.sha256(DEFAULT_BUNDLE.read_bytes()).hexdigest()
    assert told.heard.latest("health")["bundle_sha256"] == sha256


def test_home_comes_before_online_and_follows_the_alert(told):
    first = [message.topic.removeprefix("mien/hall/") for message in told.heard.messages[:3]]
    assert first == ["home", "controls", "status"]
    is_on = [home["anxiety"] is True for home in told.heard.payloads("home")]
    assert [value for value, _ in groupby(is_on)] == [False, True, False]


def test_a_late_subscriber_learns_what_happened(told):
    # amqtt hands a new client the retained messages that any client has subscribed to.
    topics = {message.topic for message in told.late.messages} - {discovery_topic("hall")}
    assert topics == {f"mien/hall/{name}" for name in RETAINED}
    summary = told.late.latest("summary")
    assert (summary["open_alerts"], summary["people"]) == ([], 0)
    assert [event["event"] for event in summary["events"]] == ["start", "end"]


@pytest.mark.parametrize("name", ["alerts", "summary", "health", "home", "state", "controls"])
def test_each_payload_fits_its_schema(told, name):
    schema = schemas()[name]
    for payload in told.heard.payloads(name):
        validate(payload, schema)
    with pytest.raises(ValidationError):
        validate(told.heard.latest(name) | {"time": 5}, schema)


def test_state_can_be_switched_off(broker, story, tmp_path):
    config = tmp_path / "mien.toml"
    config.write_text(f'[mqtt]\nbroker = "{broker}"\nstate = false')
    with listening(broker) as heard:
        assert mien("run", "--config", config, "--source", story, "--fast").returncode == 0
        wait_until(lambda: "offline" in heard.texts("status"))
    assert len(heard.texts("alerts")) == 2
    assert heard.texts("state") == []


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
    event = encoded(alert("a", reason="eyes\x1b[2J wide")[0])
    with connected(broker) as client:
        client.publish("mien/hall/status", "online", qos=1, retain=True).wait_for_publish()
        watch = start(*MIEN, "watch", "--broker", broker)
        wait_until(lambda: "hall  online" in watch.stdout)
        for payload in (b"\xff", "[" * 5000, "[]", '{"id": 1}', event, event):
            client.publish("mien/hall/alerts", payload, qos=1).wait_for_publish()
        client.publish("mien/hall/status", "offline", qos=1).wait_for_publish()
        wait_until(lambda: "hall  offline" in watch.stdout)
    assert watch.stop() == 0
    assert watch.stdout.count("alert start") == watch.stdout.count("malformed") == 1
    assert "\x1b" not in watch.stdout


def test_a_long_gap_in_a_file_does_not_keep_its_last_status_alive(broker, sample, start, tmp_path):
    video = encode(tmp_path / "gap.mp4", sample[:3], times_s=[0, 0.25, 600], fps=4)
    with listening(broker) as heard:
        start(*MIEN, "run", "--source", video, "--broker", broker)
        wait_until(lambda: heard.latest("summary").get("mode") == "no_camera")
        summaries = heard.payloads("summary")
    assert [summary["people"] for summary in summaries[-2:]] == [1, 0]


@pytest.mark.parametrize(("max_faces", "is_ever_calm"), [(1, False), (2, True)])
def test_a_room_is_not_calm_while_somebody_in_it_is_not_watched(
    broker, sample, tmp_path, max_faces, is_ever_calm
):
    (tmp_path / "mien.toml").write_text(f"[analysis]\nmax_faces = {max_faces}")
    pairs = [np.hstack([picture[:, 160:480]] * 2) for picture in sample[:20]]
    video = encode(tmp_path / "two.mp4", pairs, fps=4)
    with listening(broker) as heard:
        run = mien("run", "--config", tmp_path / "mien.toml", "--source", video, "--broker", broker)
        wait_until(lambda: "offline" in heard.texts("status"))
    statuses = {summary["status"] for summary in heard.payloads("summary")}
    assert ("calm" in statuses) == is_ever_calm
    assert ("raise analysis.max_faces" in run.stderr) != is_ever_calm

"""Living with a device: its status, its controls, its rules and its history, over a real broker."""

import csv
import json
from itertools import groupby

import cv2
import pytest
from jsonschema import validate

from devices import END_OF_CALM, MID_ALERT, ends, send
from mien.analysis.records.rule_events import RuleEvent
from mien.mqtt.outbox import Outboxes
from mien.mqtt.payloads import RulePayload
from mien.mqtt.schemas import schemas
from mien.mqtt.topics import discovery_topic
from support import connected, listening, mien, wait_until

TENSE = {"name": "tense", "state": "eye_open", "above": 0.03, "for_s": 2}


@pytest.fixture(autouse=True)
def quick_levels(monkeypatch):
    """The camera's clock runs far faster than the one by which `home` is slowed down."""
    monkeypatch.setattr("mien.mqtt.home.LEVELS_EVERY_S", 0)
    monkeypatch.setattr("mien.mqtt.home.JUDGED_FOR_S", 0.001)


@pytest.fixture
def calm(sample):
    """The pictures before the fear."""
    return sample[:END_OF_CALM]


def await_home(heard, **wanted):
    wait_until(lambda: wanted.items() <= heard.latest("home").items())
    return heard.latest("home")


def recorded_alerts(state_dir):
    run = mien("history", "--state-dir", state_dir, "--csv", "alerts")
    assert run.returncode == 0, run.stderr
    return list(csv.DictReader(run.stdout.splitlines()))


def retained(broker):
    with listening(broker) as late:
        wait_until(lambda: late.texts("status"))
        send(broker, "")
        wait_until(lambda: late.texts("cmd"))
    return late


def far_away(picture):
    small = cv2.resize(picture, None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(small, 20, 20, 20, 20, cv2.BORDER_REPLICATE)


def test_a_camera_that_is_aimed_badly_says_why_until_it_is_mended(device, camera, heard, calm):
    device()
    camera.show([far_away(picture) for picture in calm[:20]])
    await_home(heard, anxiety=None, status="cannot_tell", cause="too_small", judged_today=0)
    camera.show(calm)
    await_home(heard, anxiety=False, status="calm", cause=None)
    wait_until(lambda: 0 < heard.latest("home")["judged_today"] < 100)


def test_a_muted_alert_is_recorded_is_never_calm_and_goes_out_if_it_outlasts_the_snooze(
    device, camera, heard, tell, sample, state_dir
):
    device(rules=[TENSE])
    assert tell("snooze 1 hour")["ok"]
    camera.show(sample)
    camera.show(sample[END_OF_CALM:MID_ALERT])
    camera.idle_picture = sample[MID_ALERT]
    await_home(heard, anxiety=None, status="muted", rules={"tense": None})
    assert heard.latest("controls")["muted"] == "snoozed"
    assert heard.texts("alerts") == heard.texts("rules") == []
    assert not tell("wrong")["ok"]  # with no id, that would mark an alert that nobody was told of

    tell("snooze off")
    await_home(heard, anxiety=True, status="alert", rules={"tense": True})
    tell("snooze 5")
    camera.show(sample[MID_ALERT:])

    for topic in ("alerts", "rules"):
        wait_until(lambda topic=topic: ends(heard, topic))
        assert [event["event"] for event in heard.payloads(topic)] == ["start", "end"]
    alerts = [row for row in recorded_alerts(state_dir) if not row["rule"]]
    assert [(row["muted"], row["cause"]) for row in alerts] == [("1", "calmed")] * 2
    assert alerts[1]["id"] == ends(heard)[0]["id"]


def test_a_muted_alert_shows_while_its_face_is_hidden(device, camera, heard, tell, sample):
    device()
    tell("snooze 5")
    camera.show(sample[:MID_ALERT])
    camera.show([sample[0] * 0 + 150] * 8)
    wait_until(lambda: heard.latest("summary")["people"] == 0)
    assert heard.latest("summary")["status"] == "alert"
    await_home(heard, status="muted", expression=None)


def test_a_device_that_leaves_home_assistant_leaves_no_old_reading_there(device, broker):
    device().close()
    payloads = {}
    topics = [discovery_topic("hall"), "mien/hall/home"]
    with connected(broker) as client:
        client.on_message = lambda _, __, heard: payloads.update({heard.topic: heard.payload})
        wait_until(client.is_connected)
        client.subscribe([(topic, 0) for topic in topics])
        wait_until(lambda: all(map(payloads.get, topics)))
        device(mqtt={"home_assistant": False})
        wait_until(lambda: not any(map(payloads.get, topics)))


def test_a_device_that_stops_leaves_nobody_present_on_the_broker(device, camera, heard, calm):
    running = device()
    camera.show(calm[:20])
    await_home(heard, presence=True)
    running.close()
    await_home(heard, status="no_camera", presence=None, cause=None)


def test_a_zone_holds_at_once_and_after_a_restart(device, camera, heard, tell, calm):
    running = device()
    camera.show(calm[:8])
    wait_until(lambda: heard.latest("summary")["people"] == 1)
    assert tell("ignore [[0.25, 0, 0.5, 1]]")["message"] == "mien ignores 1 zone"
    camera.show(calm[8:16])
    wait_until(lambda: heard.latest("summary")["people"] == 0)
    running.close()

    device()
    wait_until(lambda: camera.openings == 2)
    camera.show(calm[:8])
    assert heard.latest("controls")["ignore"] == [[0.25, 0, 0.5, 1]]
    assert {summary["people"] for summary in heard.payloads("summary")} == {0}
    tell("ignore off")
    camera.show(calm[8:20])
    wait_until(lambda: heard.latest("summary")["people"] == 1)
    assert heard.latest("summary")["last_command"] is None  # released subscribers would refuse it


def test_a_higher_sensitivity_alerts_sooner(device, camera, heard, tell, sample):
    device()
    delays_s = {}
    for sensitivity in ("normal", "high"):
        tell(f"sensitivity {sensitivity}")
        tell("recalibrate")
        heard.messages.clear()
        began_s = camera.now_s
        camera.show(sample[:MID_ALERT])
        starts = wait_until(lambda: [e for e in heard.payloads("alerts") if e["event"] == "start"])
        delays_s[sensitivity] = starts[0]["t"] - began_s
    assert delays_s["high"] < delays_s["normal"]


def test_only_the_listed_commands_are_obeyed_and_get_an_entity(device, broker, heard, tell):
    def entities():
        return json.loads(announcements[-1])["components"] if announcements else {}

    announcements = []
    with connected(broker) as client:
        client.on_message = lambda _, __, message: announcements.append(message.payload)
        wait_until(client.is_connected)
        running = device(rules=[TENSE])
        client.subscribe(discovery_topic("hall"))
        wait_until(lambda: {"erase_history", "rule_tense"} <= entities().keys())
        running.close()
        device(mqtt={"commands": ["Snooze"]})
        wait_until(
            lambda: any(b'"rule_tense": {"platform": "binary_sensor"}' in a for a in announcements)
        )
        wait_until(lambda: "rule_tense" not in entities())
    assert [key for key, entity in entities().items() if "command_topic" in entity] == ["snooze"]

    refusal = tell("erase")
    assert (refusal["ok"], refusal["command"]) == (False, "erase")
    assert "mqtt.commands" in refusal["message"]
    validate(refusal, schemas()["reply"])
    assert tell("snooze 5")["ok"]


def test_a_rule_has_its_own_topic_and_leaves_the_alerts_alone(device, camera, heard, sample):
    device(rules=[TENSE])
    camera.show(sample)
    wait_until(lambda: ends(heard) and ends(heard, "rules"))

    start, end = heard.payloads("rules")
    assert (start["rule"], end["id"], end["cause"]) == ("tense", start["id"], "ended")
    for event in (start, end):
        validate(event, schemas()["rules"])
    await_home(heard, rules={"tense": False})
    shown = [state for state, _ in groupby(h["rules"]["tense"] for h in heard.payloads("home"))]
    assert shown == [None, False, True, False]
    assert len(heard.texts("alerts")) == 2
    assert start["id"] not in "".join(heard.texts("alerts") + heard.texts("summary"))


def test_a_rule_that_a_crash_left_unsent_and_open_is_delivered_and_ended(device, heard, state_dir):
    state_dir.mkdir()
    start = RuleEvent("r", "start", "since_removed", track=1, t=5.0)
    rules = Outboxes.of(state_dir, for_broker=True).rules
    rules.add([RulePayload.happening_now(start, "hall", live=True)])

    device()

    wait_until(lambda: ends(heard, "rules"))
    told = [(event["id"], event.get("cause")) for event in heard.payloads("rules")]
    assert told == [("r", None), ("r", "restarted")]
    assert heard.texts("alerts") == heard.latest("summary")["events"] == []


def test_an_alert_is_marked_by_its_id_or_as_the_last_that_was_sent(
    device, camera, heard, tell, sample, state_dir
):
    running = device()
    assert tell("wrong")["message"] == "wrong: no alert has been sent yet"
    camera.show(sample[:MID_ALERT])
    camera.idle_picture = sample[MID_ALERT]
    alert_id = wait_until(lambda: heard.payloads("alerts"))[0]["id"]
    assert tell("wrong")["message"] == f"alert {alert_id} is marked wrong"
    assert wait_until(lambda: ends(heard))[0]["id"] == alert_id
    assert [row["verdict"] for row in recorded_alerts(state_dir)] == ["wrong"]
    running.close()

    device()
    assert not tell("right ../../lock")["ok"]
    assert tell(f"undo {alert_id}")["ok"]
    assert not tell(f"undo {alert_id}")["ok"]
    assert tell(f"right {alert_id.upper()}")["ok"]
    assert recorded_alerts(state_dir)[0]["verdict"] == "right"


@pytest.mark.parametrize(
    "way", ["over MQTT", "while it runs", "while it is stopped", "while it has no broker"]
)
def test_erasing_leaves_nothing_on_the_disk_or_the_broker(
    device, camera, broker, heard, tell, sample, state_dir, way
):
    def traces():
        files = [file for file in state_dir.rglob("*") if file.is_file()]
        kept = [file.read_bytes() + bytes(file) for file in files]
        kept += [message.payload for message in retained(broker).messages]
        return [id for id in ids if any(id.encode() in content for content in kept)]

    running = device(rules=[TENSE])
    camera.show(sample[:MID_ALERT])
    camera.idle_picture = sample[MID_ALERT]
    wait_until(lambda: heard.texts("alerts") and heard.texts("rules"))
    ids = [heard.payloads(topic)[0]["id"] for topic in ("alerts", "rules")]
    tell("right")
    tell("pause")
    assert len(recorded_alerts(state_dir)) == 2
    assert traces() == ids

    if way == "over MQTT":
        assert tell("erase")["ok"]
    else:
        if way != "while it runs":
            running.close()
        if way == "while it has no broker":
            running = device(has_broker=False)
        run = mien(
            "history", "--erase", "--device=hall", "--state-dir", state_dir, "--broker", broker
        )
        assert run.returncode == 0, run.stderr

    wait_until(lambda: not traces())
    assert retained(broker).latest("home").get("judged_today") is None
    running.close()
    assert {file.name for file in state_dir.iterdir()} == {"lock", "paused"}


def test_with_the_history_off_nothing_but_the_outbox_is_kept(
    device, camera, heard, tell, sample, state_dir
):
    running = device(history={"enabled": False})
    camera.show(sample)
    wait_until(lambda: ends(heard) and heard.latest("home")["judged_today"])
    running.close()
    assert {file.name for file in state_dir.iterdir()} == {"lock", "outbox.json"}

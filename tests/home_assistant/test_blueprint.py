"""The blueprint in a real Home Assistant, with messages that the test makes up."""

import json

from homes import PHONE, Home
from mien.mqtt.home_assistant import discovery
from mien.mqtt.topics import discovery_topic
from support import connected, listening, wait_until

LIGHT = {"action": "mqtt.publish", "data": {"topic": "mien/lamp", "payload": "{{ camera }}"}}


def test_only_news_from_a_chosen_camera_reaches_the_phone(mosquitto, start, port, tmp_path):
    url = f"mqtt://127.0.0.1:{port}"
    mosquitto()
    home = Home(start, tmp_path / "home", port)
    home.do("get_a_phone")
    with listening(url) as heard, connected(url) as client:

        def alert(camera, reason, **changes):
            payload = {"id": "1e5", "event": "start", "delay_s": 0, "reason": reason} | changes
            client.publish(f"mien/{camera}/alerts", json.dumps(payload), qos=1)

        for camera in ("007", "attic"):
            client.publish(discovery_topic(camera), json.dumps(discovery(camera)), retain=True)
            wait_until(lambda camera=camera: home.changes(f"switch.mien_{camera}_pause"))
        home.do("use_blueprint", {"phones": [PHONE], "cameras": ["mien 007"], "also": [LIGHT]})
        wait_until(lambda: alert("007", "first") or home.changes("phone"))

        alert("attic", "another camera")
        alert("007", "late", delay_s=600)
        alert("007", "over", event="end")
        alert("007", "eyes wide")
        home.await_state("phone", "eyes wide")
        assert home.states("phone") == ["first", "eyes wide"]
        notification = home.changes("phone")[-1]
        assert notification["title"] == "Signs of anxiety: 007"
        assert set(wait_until(lambda: heard.texts("lamp"))) == {"007"}

        home.do("press", "OPEN_THE_GARAGE")
        home.do("press", "mien/attic/wrong 1")
        home.do("press", "mien/007/erase")
        home.press(notification, "That was wrong")
        home.press(notification, "That was right")
        wait_until(lambda: len(heard.texts("007/cmd")) >= 2)
        assert heard.texts("cmd") == ["wrong 1e5", "right 1e5"]

        for command, is_ok in (("wrong 1e5", True), ("snooze x", False), ("wrong 2", False)):
            reply = {"command": command, "ok": is_ok, "message": f"about {command}"}
            client.publish("mien/007/reply", json.dumps(reply), qos=1)
        home.await_state("phone", "about wrong 2")
        assert home.states("phone") == ["first", "eyes wide", "about wrong 2"]
        assert home.changes("phone")[-1]["data"]["actions"] == []
        assert home.states("notice") == []

        alert("007", "played", live=False)
        home.await_state("phone", "played")
        assert home.changes("phone")[-1]["title"] == "Signs of anxiety in a video file: 007"
    home.stop()

"""The entities, through an alert, restarts of each side and `mien forget`."""

import json

import numpy as np

from homes import Home
from support import MIEN, connected, listening, mien, wait_until, write_video

ANXIETY = "binary_sensor.mien_hall_anxiety"
PAUSE = "switch.mien_hall_pause"


def test_a_whole_day(mosquitto, start, port, sample, tmp_path):
    url = f"mqtt://127.0.0.1:{port}"
    calm = sample[:48] + sample[47::-1]
    pairs = zip(sample + calm * 3, calm * 5, strict=False)
    two = write_video(
        tmp_path / "two.mp4", [np.hstack([a[:, 160:480], b[:, 160:480]]) for a, b in pairs]
    )
    command = [*MIEN, "run", "--source", two, "--broker", url, "--device", "hall"]
    command += ["--state-dir", tmp_path / "kept"]
    mosquitto()
    home = Home(start, tmp_path, port)
    home.do("use_blueprint", {})
    with listening(url) as heard, connected(url) as client:
        device = start(*command)
        home.await_state(ANXIETY, "on")
        (alert,) = wait_until(lambda: heard.payloads("alerts"))
        wait_until(lambda: home.states("notice") == [alert["reason"]])
        client.publish("mien/hall/alerts", json.dumps(alert), qos=1)  # a repeat
        late = alert | {"id": "late", "delay_s": 600, "reason": "old news"}
        client.publish("mien/hall/alerts", json.dumps(late), qos=1)
        trial = alert | {"id": "trial", "reason": "a file with no name"}
        client.publish("mien/laptop-file-0a1b/alerts", json.dumps(trial), qos=1)
        home.await_state(ANXIETY, "off")
    wait_until(lambda: len(home.events()) >= 2)
    assert home.events() == [(alert["id"], "start"), (alert["id"], "end")]
    assert home.states("notice") == [alert["reason"]]
    assert home.states("binary_sensor.mien_hall_presence")[-1] == "on"
    assert home.states("sensor.mien_hall_people")[-1] == "2"
    assert max(int(s) for s in home.states("sensor.mien_hall_score") if s.isdigit()) > 70
    assert "neutral" in home.states("sensor.mien_hall_expression")
    assert home.states("sensor.mien_hall_fault")[-1] == "none"
    assert home.states("sensor.mien_hall_frame_rate")[-1].isdigit()
    assert len(home.changes("sensor.mien_hall_score")) <= 8

    home.call("select_option", "select.mien_hall_snooze", option="1 hour")
    home.await_state("select.mien_hall_snooze", "1 hour")
    home.call("select_option", "select.mien_hall_snooze", option="off")
    home.await_state("sensor.mien_hall_snoozed_until", "unknown")
    home.call("set_value", "text.mien_hall_quiet_hours", value="at night")
    wait_until(lambda: "quiet_hours" in home.states("sensor.mien_hall_last_reply")[-1])

    home.call("turn_on", PAUSE)
    home.await_state(PAUSE, "on")
    home.await_state("binary_sensor.mien_hall_presence", "unknown")
    home.await_state(ANXIETY, "unknown")
    home.stop()
    home = Home(start, tmp_path, port)
    home.await_state(PAUSE, "on")
    home.call("turn_off", PAUSE)
    home.await_state("binary_sensor.mien_hall_presence", "on")

    shown_before = len(home.events())
    device.kill()
    home.await_state(ANXIETY, "unavailable")
    device = start(*command)
    home.await_state(ANXIETY, "on")
    device.kill()
    home.await_state(ANXIETY, "unavailable")
    device = start(*command)
    home.await_state(ANXIETY, "off")
    assert home.states(ANXIETY)[-4:] == ["on", "unavailable", "unknown", "off"]
    # Neither restart of mien showed an old event again.
    assert [kind for _, kind in home.events()[shown_before:]] == ["start", "end"]
    with listening(url) as heard:
        home.call("press", "button.mien_hall_recalibrate")
        wait_until(lambda: heard.texts("cmd") == ["recalibrate"])

    assert device.stop() == 0
    assert mien("forget", "hall", "--broker", url).returncode == 0
    home.await_state(ANXIETY, "removed")
    home.stop()

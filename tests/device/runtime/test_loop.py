"""The whole loop, with real models and a real broker, through the faults that a device meets."""

import os
import socket
import threading
import time
import types

import numpy as np
import pytest

from devices import END_OF_CALM, MID_ALERT, ends, send
from mien.capture.freeze import FROZEN_AFTER_S
from mien.capture.live import NEXT_PICTURE_WITHIN_S, WEDGED_AFTER_S
from mien.runtime.sink import Sink
from mien.runtime.supervisor import Condition
from support import MIEN, PATIENCE_S, wait_until


def test_a_hot_board_says_what_it_sheds_and_still_alerts(
    device, camera, heard, sample, monkeypatch
):
    monkeypatch.setattr("mien.runtime.loop.temperature_c", lambda: 85.0)
    device()
    camera.show(sample)
    assert wait_until(lambda: ends(heard))[0]["cause"] == "calmed"
    wait_until(lambda: heard.latest("health").get("shed") == "frames")
    assert heard.latest("health")["shed_cause"] == "hot"


def test_a_portrait_counts_as_nobody(device, camera, heard, face):
    device()
    a_shade_darker = face - (face > 0).astype("uint8")  # or the camera would count as frozen
    camera.show([face, a_shade_darker] * 26)
    wait_until(lambda: [s["people"] for s in heard.payloads("summary")][-2:] == [1, 0])
    assert heard.latest("summary")["status"] is None


def test_a_dark_picture_is_not_called_an_empty_room(device, camera, heard, face):
    def told():
        return heard.latest("summary")["status"], heard.latest("home")["anxiety"]

    device()
    night = face // 128
    night[:8, :100] = 255  # the camera's own clock
    camera.show([night])
    wait_until(lambda: told() == ("unknown", None))
    camera.show([np.full_like(face, 128)])
    wait_until(lambda: told() == (None, False))


def test_a_pause_ends_the_alert_frees_the_camera_and_outlives_a_restart(
    device, camera, broker, heard, sample
):
    running = device()
    camera.show(sample[:MID_ALERT])
    camera.idle_picture = sample[MID_ALERT]
    send(broker, " Pause\n")
    wait_until(lambda: heard.latest("summary")["mode"] == "paused")
    assert not camera.is_open
    assert wait_until(lambda: ends(heard))[0]["cause"] == "paused"
    summary = heard.latest("summary")
    assert (summary["people"], summary["status"], summary["open_alerts"]) == (0, None, [])
    assert summary["last_command"]["command"] == "pause"
    wait_until(lambda: heard.latest("home")["paused"])
    assert heard.latest("home")["anxiety"] is None
    running.close()
    device()
    wait_until(lambda: heard.payloads("health")[1:])
    assert (heard.latest("summary")["mode"], camera.openings) == ("paused", 1)
    send(broker, "resume")
    wait_until(lambda: heard.latest("summary")["people"] == 1)
    assert (heard.latest("summary")["mode"], camera.openings) == ("running", 2)


def test_recalibrate_starts_afresh_under_a_new_track(device, camera, broker, heard, sample):
    device()
    camera.show(sample[:END_OF_CALM])
    wait_until(lambda: heard.latest("summary")["status"] == "calm")
    send(broker, "recalibrate")
    wait_until(lambda: heard.latest("summary")["last_command"])
    camera.show(sample[:5])
    camera.idle_picture = sample[5]
    wait_until(lambda: heard.latest("summary")["status"] == "calibrating")
    wait_until(lambda: [face["track"] for face in heard.latest("state")["faces"]] == [2])


def test_retained_and_unknown_commands_are_ignored_and_logged(device, broker, heard, caplog):
    send(broker, "pause", retain=True)
    device()
    for payload in (b"\xff" * 100_000, "halt", "recalibrate"):
        send(broker, payload)
    wait_until(lambda: heard.latest("summary")["last_command"])
    assert {summary["mode"] for summary in heard.payloads("summary")} == {"no_camera"}
    assert caplog.text.count("retained command") == caplog.text.count("unknown command") == 1


def test_a_hung_camera_ends_the_alert_and_is_opened_afresh(device, camera, heard, sample):
    running = device()
    camera.show(sample[:MID_ALERT])
    wait_until(lambda: heard.payloads("alerts"))
    camera.now_s += NEXT_PICTURE_WITHIN_S + 1
    wait_until(lambda: "hangs" in str(heard.latest("health").get("camera_fault")))
    assert wait_until(lambda: ends(heard))[0]["cause"] == "camera_lost"
    wait_until(lambda: camera.openings == 2)
    camera.show(sample[:1])
    camera.idle_picture = sample[0]
    wait_until(lambda: heard.latest("health")["camera_fault"] is None)
    assert not running.errors


def test_a_frozen_camera_is_reported_until_its_picture_changes(device, camera, heard, face):
    device()
    camera.show([face] * (4 * int(FROZEN_AFTER_S) + 1))
    camera.idle_picture = face
    camera.now_s += 4.9
    wait_until(lambda: "frozen" in str(heard.latest("health").get("camera_fault")))
    camera.now_s += 1
    wait_until(lambda: heard.latest("summary")["mode"] == "no_camera")
    camera.idle_picture = face // 2
    wait_until(lambda: heard.latest("summary")["mode"] == "running")


@pytest.mark.parametrize("jump_s", [5 * 3600, -5 * 3600])
def test_a_clock_jump_mid_alert_is_reported_and_changes_no_duration(
    device, camera, heard, sample, monkeypatch, jump_s
):
    device()
    camera.show(sample[:MID_ALERT])
    wait_until(lambda: heard.payloads("alerts"))
    jumped = types.SimpleNamespace(time=lambda: time.time() + jump_s, monotonic=time.monotonic)
    monkeypatch.setattr("mien.common.clock.time", jumped)
    camera.show(sample[MID_ALERT:])
    wait_until(lambda: ends(heard) and heard.latest("health").get("clock_jump_s"))
    start, end = heard.payloads("alerts")
    assert (end["cause"], end["time"] > start["time"]) == ("calmed", jump_s > 0)
    assert end["duration_s"] == pytest.approx(end["t"] - start["t"], abs=0.002)
    assert 0 <= end["delay_s"] < PATIENCE_S
    assert heard.latest("health")["clock_jump_s"] == pytest.approx(jump_s, abs=5)


def test_only_events_are_written_to_the_disk(device, camera, heard, sample, monkeypatch, state_dir):
    syncs = []
    monkeypatch.setattr(os, "fsync", syncs.append)
    device()
    camera.show(sample[:END_OF_CALM] * 3)
    assert (syncs, os.listdir(state_dir)) == ([], ["lock"])
    camera.show(sample[END_OF_CALM:])
    wait_until(lambda: ends(heard))
    # A file and its folder, for each event: as it comes, as it goes, and for the alert's features.
    assert 0 < len(syncs) <= 2 * 2 * 3


@pytest.fixture
def systemd(tmp_path_factory, monkeypatch):
    """Gives a function that returns the messages sent to systemd since it was last called."""
    path = str(tmp_path_factory.mktemp("s") / "n")
    monkeypatch.setenv("NOTIFY_SOCKET", path)
    monkeypatch.setattr("mien.runtime.supervisor.FEED_EVERY_S", 0.1)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind(path)
        channel.setblocking(False)

        def messages():
            try:
                return [channel.recv(4096).decode().splitlines(), *messages()]
            except BlockingIOError:
                return []

        yield messages


class Stall(Sink):
    """Holds the loop at its first frame."""

    def __init__(self):
        self.began = threading.Event()
        self.over = threading.Event()

    def on_frame(self, frame, result):
        self.began.set()
        self.over.wait(PATIENCE_S)


def test_the_watchdog_is_fed_with_no_camera_but_not_while_the_loop_is_stuck(
    systemd, device, camera, face
):
    stall = Stall()
    device(stall)
    ready, watchdog, status = wait_until(systemd)[-1]
    assert (ready, watchdog) == ("READY=1", "WATCHDOG=1")
    assert Condition.parse(status.removeprefix("STATUS=")).camera == "gives no pictures"
    camera.show([face])
    assert stall.began.wait(PATIENCE_S)
    systemd()
    time.sleep(1)
    fed_while_stuck = systemd()
    stall.over.set()
    assert fed_while_stuck == []
    status = wait_until(systemd)[-1][2]
    assert Condition.parse(status.removeprefix("STATUS=")).working == {"camera", "broker"}


def test_under_systemd_a_driver_that_never_lets_go_ends_the_process(
    systemd, device, camera, heard, face
):
    running = device()
    camera.show([face])
    wait_until(lambda: heard.latest("summary")["people"])
    camera.now_s += NEXT_PICTURE_WITHIN_S + 1
    wait_until(lambda: camera.openings == 2)
    assert not running.errors
    camera.now_s += WEDGED_AFTER_S
    assert "only a restart" in wait_until(lambda: running.errors)[0]


def test_two_devices_with_one_name_say_so_and_both_stay_connected(broker, heard, start, tmp_path):
    (tmp_path / "mien.toml").write_text("device = 'hall'\n[mqtt]\nhealth_interval_s = 0.5")
    command = [*MIEN, "run", "--config", tmp_path / "mien.toml", "--source", "usb:99"]
    first, second = (start(*command, "--broker", broker, "--state-dir", tmp_path / n) for n in "ab")
    wait_until(lambda: len({h["run"] for h in heard.payloads("health") if h["name_clash"]}) == 2)
    assert heard.texts("status") == ["online", "online"]
    assert second.stop() == 0
    wait_until(lambda: heard.texts("status")[2:] == ["offline", "online"])
    assert first.stderr.count("another device publishes under this name") == 1

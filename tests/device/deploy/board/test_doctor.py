import os
import re

import numpy as np
import pytest

from framing import shrunk
from mien.common.errors import MienError
from mien.deploy.board import doctor
from mien.mqtt.config import MqttConfig
from mien.mqtt.embedded_broker import free_port
from mien.runtime.config import Config
from mien.runtime.supervisor import Condition
from support import MIEN, mien, wait_until, write_video


def verdicts(*arguments):
    run = mien("doctor", "--config", os.devnull, *arguments)
    assert run.stderr == ""
    lines = [check.split(maxsplit=2) for check in re.split(r"\n(?=\S)", run.stdout)]
    assert run.returncode == any(verdict == "FAULT" for verdict, _, _ in lines)
    return {name: (verdict, words) for verdict, name, words in lines}


def test_what_works_is_passed(broker, story):
    found = verdicts("--source", story, "--broker", broker)
    assert [*found] == ["camera", "face", "bundle", "broker", "clock", "disk", "throttling"]
    assert {found[name][0] for name in ("camera", "face", "bundle", "broker", "disk")} == {"ok"}
    assert "640×360" in found["camera"][1]


def test_each_fault_has_its_remedy_and_hides_no_other(story):
    url = f"mqtt://me:hunter2@127.0.0.1:{free_port()}"
    found = verdicts("--source", "usb:99", "--broker", url, "--bundle", story, "--state-dir", story)
    remedies = {
        "camera": "the group video",
        "bundle": "export it again",
        "broker": "check its address",
        "disk": "cannot be written",
    }
    for name, remedy in remedies.items():
        verdict, words = found[name]
        assert verdict == "FAULT"
        assert remedy in words
    assert "hunter2" not in str(found)


def test_of_several_cameras_each_is_looked_through(story, face, tmp_path):
    write_video(tmp_path / "wall.mp4", [face * 0 + 150] * 8)
    (tmp_path / "mien.toml").write_text(
        f"device = 'hall'\nsource = '{story}'\n[[cameras]]\ndevice = 'door'\nsource = 'wall.mp4'"
    )
    report = mien("doctor", "--config", tmp_path / "mien.toml", "--seconds=2").stdout
    assert re.search(r"^ok +face +hall: was read in 100%", report, re.MULTILINE)
    assert re.search(r"^FAULT +face +door: was read in 0%.*\n +No face", report, re.MULTILINE)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"delegate": {"library": "libabsent.so"}}, "delegate.library"),
        ({"rules": [{"name": "it", "expression": "bored", "for_s": 5}]}, r"rules\[1\].expression"),
    ],
)
def test_what_would_stop_a_run_is_a_fault(keys, words):
    with pytest.raises(MienError, match=words):
        doctor.check_bundle(Config(**keys))


def test_with_no_seconds_no_face_is_looked_for(story):
    assert "face" not in verdicts("--source", story, "--seconds", "0")


@pytest.mark.parametrize(("scale", "words"), [(1.0, "is read"), (0.2, "Too far"), (0, "nobody")])
def test_a_service_that_holds_the_camera_is_asked_what_it_sees(
    broker, start, sample, tmp_path, scale, words
):
    canvas = np.full_like(sample[0], 150)
    pictures = [shrunk(picture, scale) if scale else canvas for picture in sample[:40]]
    clip = write_video(tmp_path / "clip.mp4", pictures * 4)
    config = Config(device="hall", mqtt=MqttConfig(broker=broker))

    def answer():
        try:
            return doctor.check_face_of_service(config)
        except MienError as error:
            return str(error)

    assert "does not say" in answer()
    start(*MIEN, "run", "--source", clip, "--device", "hall", "--broker", broker)
    wait_until(lambda: words in answer())


def test_a_camera_that_is_paused_or_held_by_the_service_is_left_closed():
    assert "left closed" in doctor.check_camera(Config(), None, paused=True)
    with pytest.raises(MienError, match="is frozen"):
        doctor.check_camera(Config(), Condition("is frozen", "is connected"), paused=False)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("throttled=0x50000", "power supply"),
        ("throttled=0x80008", "heat sink"),
        ("VCHI initialization failed", "the group video"),
    ],
)
def test_throttling_is_told_apart_by_its_cause(tmp_path, monkeypatch, answer, words):
    (tmp_path / "vcgencmd").write_text(f"#!/bin/sh\necho {answer}\n")
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MienError, match=words):
        doctor.check_throttling()


def test_an_unset_clock_and_a_nearly_full_disk_are_faults(tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "clock_synced", lambda: False)
    monkeypatch.setattr(doctor, "MIN_FREE_BYTES", 1 << 60)
    monkeypatch.setattr("sys.platform", "linux")
    with pytest.raises(MienError, match="timedatectl"):
        doctor.check_clock()
    with pytest.raises(MienError, match="MB free"):
        doctor.check_disk(tmp_path / "not" / "made" / "yet")

"""What users stored with the first release opens whole. tests/released says what that is."""

import json
import shutil

import numpy as np
import pytest

import released
from mien.analysis.bundle import read_bundle
from mien.analysis.pipeline import Pipeline
from mien.capture.source import SAMPLE_CLIP
from mien.common.strict_toml import read_toml
from mien.deploy.device_file import read_device_file
from mien.learning.lessons import Lessons
from mien.runtime.config import Config
from support import assert_refused, listening, mien, wait_until, write_video

RESULT = released.FOLDER / "results/sample-5d5b33"
PASSWORD = 'not \\ a "real" one'


def assert_holds(found, stored):
    """`found` has all that was stored. A later mien may have added keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(found[key], value)
    elif isinstance(stored, list):
        for found_item, stored_item in zip(found, stored, strict=True):
            assert_holds(found_item, stored_item)
    else:
        assert found == stored


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_the_outbox_is_delivered_and_its_open_alert_is_ended(broker, tmp_path):
    state = released.copy("state", tmp_path)
    waiting = json.loads((state / "outbox.json").read_text())["waiting"]
    empty_room = write_video(tmp_path / "room.mp4", [np.full((90, 160, 3), 128, np.uint8)] * 2)

    with listening(broker) as heard:
        options = ["--device=hall", f"--state-dir={state}", f"--broker={broker}"]
        run = mien("run", "--fast", f"--source={empty_room}", *options)
        assert run.returncode == 0, run.stderr
        wait_until(lambda: len(heard.payloads("alerts")) > len(waiting))

    *delivered, last = heard.payloads("alerts")
    for event in waiting:
        del event["delay_s"]  # measured when the event is sent
    assert_holds(delivered, waiting)
    assert_holds(last, {"id": waiting[-1]["id"], "event": "end", "cause": "restarted"})


def test_every_key_of_the_config_keeps_its_meaning():
    folder = released.FOLDER
    config = read_toml(folder / "mien.toml", Config)

    assert str(config.source) == "picamera:1"
    assert str(config.mqtt.broker) == "mqtts://broker.example:8884"
    assert str(config.view.address) == "0.0.0.0:8766"
    assert str(config.metrics.address) == "0.0.0.0:9765"
    assert_holds(
        config.model_dump(warnings=False),
        {
            "device": "hall",
            "bundle": folder / "bundles/own.mien",
            "state_dir": folder / "state",
            "examples": folder / "examples",
            "camera": {"width": 800, "height": 600, "fps": 12, "rotate": 90, "flip": "horizontal"},
            "analysis": {
                "sensitivity": "high",
                "max_faces": 2,
                "min_face_px": 50,
                "ignore": [[0.7, 0.0, 0.3, 0.4]],
            },
            "mqtt": {
                "username": "hall",
                "password": PASSWORD,
                "ca_file": folder / "ca.pem",
                "cert_file": folder / "hall.pem",
                "key_file": folder / "hall.key",
                "state_interval_s": 2,
                "health_interval_s": 30,
                "home_assistant": False,
            },
            "view": {"token": "a-token-for-the-page"},
            "metrics": {"token": "a-token-for-the-metrics"},
        },
    )


def test_the_device_file_is_read_with_its_certificate():
    card = released.FOLDER / "card"
    device = read_device_file(card / "device.toml")

    assert device.certificates == {"ca_file": (card / "mien-ca.pem").read_bytes()}
    assert str(device.settings.source) == "usb:1"
    assert str(device.settings.mqtt.broker) == "mqtts://broker.example:8883"
    assert f"{device.settings.ssh.key} me@laptop" in (card / "device.toml").read_text("utf-8")
    assert_holds(
        device.settings.model_dump(warnings=False),
        {
            "device": "hall",
            "camera": {"rotate": 180},
            "analysis": {"sensitivity": "low"},
            "mqtt": {"username": "hall", "password": PASSWORD},
            "view": {"token": "a-token-for-the-page"},
            "wifi": {
                "name": "Café 5 GHz",
                "password": "not a real one",
                "country": "DE",
                "hidden": True,
            },
        },
    )


@pytest.mark.parametrize("networks", ["built in", "released"])
def test_both_lessons_are_used_and_their_files_are_kept(networks, bundle, tmp_path):
    if networks == "released":
        bundle = read_bundle(released.bundle(tmp_path))
    folder = released.copy("examples", tmp_path)

    examples = Lessons(folder, bundle).examples()

    labels = sorted(bundle.classifier.labels[index] for index in examples.labels)
    assert labels == ["fear"] * 12 + ["neutral"] * 12
    assert contents(released.FOLDER / "examples").items() <= contents(folder).items()


def test_the_bundle_reads_the_same_expressions_and_still_alerts(sample, tmp_path):
    pipeline = Pipeline(released.bundle(tmp_path))

    results = [pipeline.step(picture, index / 4) for index, picture in enumerate(sample)]

    stored = [json.loads(line) for line in (RESULT / "frames.jsonl").read_text().splitlines()]
    labels_then = {row["t"]: row["faces"][0]["expression"]["label"] for row in stored}
    labels_now = {result.t: result.faces[0].expression.label for result in results}
    # Where the face is changing, another fit of the landmarks may tip the label.
    for t in [*range(12), *range(16, 22), *range(26, 32)]:
        assert labels_now[t] == labels_then[t], t
    assert [event.event for result in results for event in result.events] == ["start", "end"]


def test_results_are_left_as_they_are_when_their_command_is_run_again(tmp_path):
    results = released.copy("results", tmp_path)
    (tmp_path / "interviews").mkdir()
    shutil.copy(SAMPLE_CLIP, tmp_path / "interviews")

    run = mien("analyze", "interviews", "--out=results", "--fps=1", cwd=tmp_path)

    assert_refused(run, "holds results of mien 0.1.0", "name another --out")
    assert contents(results) == contents(released.FOLDER / "results")

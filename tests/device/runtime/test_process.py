import json
import re
from urllib.request import Request, urlopen

import pytest
from filelock import FileLock

from http_camera import http_camera, jpeg_of
from mien.runtime.supervisor import STANDS_STILL_AFTER_S, Condition, Supervisor
from support import MIEN, json_lines, listening, mien, wait_until

WORKS = Condition("gives pictures", "is connected")


@pytest.fixture
def write_config(tmp_path):
    def write_config(**sources):
        tables = [
            f"[[cameras]]\ndevice = '{name}'\nsource = '{at}'" for name, at in sources.items()
        ]
        (tmp_path / "mien.toml").write_text("\n".join(["state_dir = 'state'", *tables]))
        return tmp_path / "mien.toml"

    return write_config


@pytest.fixture
def health_file(tmp_path, monkeypatch):
    monkeypatch.setenv("MIEN_HEALTH_FILE", str(tmp_path / "health"))
    (tmp_path / "health").touch()
    return tmp_path / "health"


def test_sharing_the_models_changes_no_alert_and_a_bad_file_stops_no_other(write_config, story):
    def alerts_of(device, run):
        events = [event for event in json_lines(run.stdout) if event["device"] == device]
        return [(event["event"], event["t"], event["score"], event["reason"]) for event in events]

    config = write_config(hall=story, door=story, gone="gone.mp4")
    together = mien("run", "--config", config, "--fast")
    alone = alerts_of("hall", mien("run", "--config", config, "--fast", "--device", "hall"))
    assert len(alone) == 2
    assert alerts_of("hall", together) == alerts_of("door", together) == alone
    assert together.returncode == 1
    assert re.search(r"gone: .*gone\.mp4: No such file", together.stderr)


def test_a_device_that_cannot_start_is_tried_again_while_the_others_run(
    write_config, broker, start, sample, tmp_path, health_file
):
    def people(device):
        summaries = [each for each in heard.payloads("summary") if each["device"] == device]
        return summaries and summaries[-1]["people"]

    with http_camera(map(jpeg_of, sample[:20]), period_s=0.1) as camera, listening(broker) as heard:
        config = write_config(hall=camera.url("esp32"), door=camera.url("snapshot"))
        with FileLock(tmp_path / "state/cameras/door/lock"):
            run = start(*MIEN, "run", "--config", config, "--broker", broker, "--view", "0")
            wait_until(lambda: people("hall") and "door: has failed" in health_file.read_text())
            assert "another mien is using" in run.stderr
        wait_until(lambda: people("door"))
        wait_until(lambda: "camera" in Condition.parse(health_file.read_text()).working)

        (url,) = re.findall(r"page is at (\S+)", run.stderr)
        token = (tmp_path / "state/cameras/hall/view-token").read_text().strip()
        request = Request(f"{url}api/about?camera=door", None, {"Authorization": f"Bearer {token}"})
        with urlopen(request) as answer:
            assert json.load(answer)["device"] == "door"
        assert run.stop() == 0
        wait_until(lambda: heard.texts("status").count("offline") == 2)
    assert heard.texts("status").count("online") == 2
    assert token not in run.stderr


def test_when_no_device_can_start_mien_ends(write_config, tmp_path):
    (tmp_path / "state").touch()
    run = mien("run", "--config", write_config(hall="usb:98", door="usb:99"))
    assert run.returncode == 1
    assert re.search(r"door: .*cannot be the state folder", run.stderr)
    assert "hall, door failed" in run.stderr


def test_no_sign_of_life_is_given_while_one_loop_stands_still(health_file, monkeypatch):
    def after(elapsed_s, device, condition):
        health_file.write_text("")
        monkeypatch.setattr("time.monotonic", lambda: elapsed_s)
        supervisor.report(device, condition)
        return health_file.read_text().strip()

    supervisor = Supervisor(["hall", "door"])
    assert after(0, "hall", WORKS) == ""
    condition = Condition.parse(after(1, "door", Condition("hangs: check it", "is connected")))
    assert condition.working == {"broker", "camera hall"}
    assert condition.of_device("door").camera == "hangs: check it"
    assert after(1 + STANDS_STILL_AFTER_S, "hall", WORKS) == ""
    condition = Condition.parse(after(2 + STANDS_STILL_AFTER_S, "door", WORKS))
    assert condition.working == {"broker", "camera", "camera hall", "camera door"}

"""`mien forget`, against Mosquitto."""

import subprocess

import pytest

from support import MIEN, assert_refused, connected, listening, mien, wait_until

ANNOUNCEMENT = "homeassistant/device/hall/mien/config"


@pytest.fixture
def url(port):
    return f"mqtt://127.0.0.1:{port}"


def retained_topics(port):
    listen = f"mosquitto_sub -h 127.0.0.1 -p {port} -t # -F %t -W 1"
    return sorted(subprocess.run(listen.split(), capture_output=True, text=True).stdout.split())


def leave_behind(url, messages):
    with connected(url) as client:
        for topic, payload in messages.items():
            client.publish(topic, payload, qos=1, retain=True).wait_for_publish()


def test_all_that_a_device_left_is_removed_and_nothing_else(mosquitto, start, url, port):
    mosquitto()
    leave_behind(url, {"mien/hall/cmd": "pause", "mien/hall-2/status": "offline"})
    with listening(url) as heard:
        device = start(*MIEN, "run", "--source=usb:99", "--device=hall", "--broker", url)
        wait_until(lambda: heard.texts("summary"))
    assert_refused(mien("forget", "hall", "--broker", url), "hall is online", "--force")
    assert device.stop() == 0

    run = mien("forget", "hall", "--broker", url)

    assert (run.returncode, run.stderr) == (0, "")
    names = ["cmd", "controls", "health", "home", "status", "summary"]
    topics = [ANNOUNCEMENT, *(f"mien/hall/{name}" for name in names)]
    assert run.stdout.splitlines() == [f"removed {topic}" for topic in topics]
    assert retained_topics(port) == ["mien/hall-2/status"]
    assert "holds nothing of hall" in mien("forget", "hall", "--broker", url).stderr


def test_a_device_that_is_wrongly_held_to_be_online_can_be_forgotten(mosquitto, url, port):
    mosquitto()
    leave_behind(url, {"mien/hall/status": "online"})
    assert mien("forget", "hall", "--force", "--broker", url).returncode == 0
    assert retained_topics(port) == []


def test_what_the_access_list_protects_is_not_called_removed(mosquitto, url, port, tmp_path):
    acl = tmp_path / "acl"
    acl.write_text("topic readwrite mien/#\ntopic read homeassistant/#\nuser admin\ntopic #\n")
    mosquitto(f"allow_anonymous true\nacl_file {acl}")
    announce = f"mosquitto_pub -h 127.0.0.1 -p {port} -u admin -q 1 -r -t {ANNOUNCEMENT} -m x"
    subprocess.run(announce.split(), check=True)
    assert_refused(mien("forget", "hall", "--broker", url), f"keeps {ANNOUNCEMENT}")


def test_an_absent_broker_is_named(url):
    assert_refused(mien("forget", "hall", "--broker", url), "cannot be reached")

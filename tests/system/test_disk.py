"""A real disk that is full, or read-only. Mounting one needs root."""

import subprocess
from contextlib import suppress

import pytest

from support import MIEN, connected, listening, mien, wait_until


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(1 << 20))


def make_read_only(disk):
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)


@pytest.mark.parametrize(("spoil", "words"), [(fill, "No space"), (make_read_only, "Read-only")])
def test_alerts_still_go_out_and_health_names_the_disk(broker, story, disk, spoil, words):
    spoil(disk)
    with listening(broker) as heard:
        run = mien("run", "--source", story, "--fast", "--broker", broker, "--state-dir", disk)
        assert run.returncode == 0, run.stderr
        wait_until(lambda: "offline" in heard.texts("status"))
    assert [event["event"] for event in heard.payloads("alerts")] == ["start", "end"]
    assert words in heard.latest("health")["disk_fault"]
    assert run.stderr.count("outbox.json cannot be written") == 1
    assert run.stderr.count("history.sqlite cannot be written") == 1


def test_a_pause_holds_on_a_read_only_disk_and_is_saved_when_it_heals(broker, start, disk):
    make_read_only(disk)
    with listening(broker) as heard, connected(broker) as client:
        start(
            *MIEN, "run", "--source=usb:99", "--device=a", "--broker", broker, "--state-dir", disk
        )
        wait_until(lambda: heard.latest("summary"))
        client.publish("mien/a/cmd", "pause", qos=1)
        wait_until(lambda: "a restart would undo it" in str(heard.latest("health")))
        assert heard.latest("summary")["mode"] == "paused"
        subprocess.run(["mount", "-o", "remount,rw", disk], check=True)
        wait_until(lambda: heard.latest("health")["disk_fault"] is None)
    assert (disk / "paused").exists()

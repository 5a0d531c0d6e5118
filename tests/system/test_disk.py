"""A real disk that is full, or read-only. Mounting one needs root."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from fleets import alert
from histories import ALERTS_A_DAY, NEW_YEAR_S, live_a_day
from mien.common.clock import DAY_S
from mien.history.store import History
from mien.mqtt.outbox import Outboxes
from support import MIEN, assert_refused, connected, listening, mien, wait_until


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


def test_a_full_disk_costs_no_history_and_does_not_stop_erasing(disk):
    subprocess.run(["mount", "-o", "remount,size=512k", disk], check=True)
    history = History(disk, keep_days=30)
    all_time = (0, 2 * NEW_YEAR_S)
    live_a_day(history, 0)
    fill(disk)
    live_a_day(history, 1, as_a_device=True)
    assert "full" in history.fault
    assert len(history.alerts(*all_time)) == 2 * ALERTS_A_DAY
    assert mien("history", "--state-dir", disk).stdout.count("  alert ") == ALERTS_A_DAY

    (disk / "filler").unlink()
    history.save_everything()
    assert history.fault is None
    (whole,) = History(disk, keep_days=30).activity(*all_time, step_s=2 * NEW_YEAR_S)
    assert whole.watched_s == 2 * DAY_S

    fill(disk)
    assert mien("history", "--state-dir", disk, "--erase").returncode == 0
    assert {file.name for file in disk.iterdir()} == {"filler", "lock"}


def test_the_history_of_a_worn_card_can_be_read_and_erasing_it_fails_aloud(disk):
    subprocess.run(["mount", "-o", "remount,size=512k", disk], check=True)
    live_a_day(History(disk, keep_days=30), 0)
    make_read_only(disk)
    assert mien("history", "--state-dir", disk).stdout.count("  alert ") == ALERTS_A_DAY
    assert_refused(mien("history", "--state-dir", disk, "--erase"), "Read-only")


def test_erasing_under_sudo_leaves_the_service_able_to_read_its_folder():
    nobody = 65534
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other users
        folder = Path(name)
        Outboxes.of(folder, for_broker=True).alerts.add(alert("owed"))
        for path in (folder, *folder.iterdir()):
            os.chown(path, nobody, nobody)
        assert mien("history", "--state-dir", folder, "--erase").returncode == 0
        owners = {file.name: file.stat().st_uid for file in folder.iterdir()}
    assert owners == {"lock": nobody, "outbox.json": nobody}

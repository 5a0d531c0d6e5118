"""What stays in the state folders, and for how long."""

import os
from contextlib import ExitStack

import pytest

from fleets import alert
from histories import NEW_YEAR_S
from mien.common.clock import DAY_S, wall_s
from mien.common.control import DeviceStatus
from mien.history.database import Database
from mien.history.records import Activity, Alert
from mien.history.store import History
from mien.mqtt.outbox import Outboxes
from mien.runtime.config import Config
from mien.runtime.retention import CLOCK_IS_SET_WITHIN_S, Retention
from mien.runtime.state_dir import locked
from mien.runtime.stored import open_stored
from support import MIEN, assert_refused, json_lines, mien, wait_until


def leave_history(folder, ages_days, keep_days=30):
    """As a camera does. Each alert's id is `ago` and its age."""
    with locked(folder):
        history = History(folder, keep_days)
        outbox = Outboxes.of(folder, for_broker=True).alerts
        (folder / "corrections").mkdir()
        for age_days in ages_days:
            alert_id = f"ago{age_days}"
            at_s = wall_s() - age_days * DAY_S
            history.add_moment(Activity(at_s, 60, 60))
            history.put_alert(Alert(alert_id, at_s, 1, score=0.9, cause="calmed"))
            outbox.add(alert(alert_id))
            features = folder / f"corrections/{alert_id}.unmarked.json"
            features.write_text(alert_id)
            os.utime(features, (at_s, at_s))
        history.save_everything()
        while event := outbox.next_to_send():
            outbox.delivered(event)
    return folder


def kept_alerts(folder):
    return [found.id for found in Database(folder).alerts(0, 2 * NEW_YEAR_S)]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def turn(retention):
    retention.on_status(DeviceStatus("paused"))


@pytest.mark.parametrize("shares_a_folder", [True, False])
def test_a_removed_camera_loses_its_old_days_by_its_own_setting(start, tmp_path, shares_a_folder):
    cameras = tmp_path / ("data/cameras" if shares_a_folder else "state/mien")
    door = leave_history(cameras / "door", [40, 3])
    shed = leave_history(cameras / "shed", [40], keep_days=365)
    yard = leave_history(cameras / "yard", [40])
    (yard / "corrections/taught.wrong.json").touch()
    shared = "state_dir = 'data'\n" if shares_a_folder else ""
    config = tmp_path / "mien.toml"
    config.write_text(f"{shared}[[cameras]]\ndevice = 'hall'\nsource = 'usb:99'")

    with_a_set_clock = (
        "import mien.cli.main, mien.runtime.retention, sys;"
        "mien.runtime.retention.CLOCK_IS_SET_WITHIN_S = 0; sys.exit(mien.cli.main.main())"
    )
    start(MIEN[0], "-c", with_a_set_clock, "run", "--config", config)
    wait_until(lambda: not Database(yard).exists())

    assert (kept_alerts(door), kept_alerts(shed)) == (["ago3"], ["ago40"])
    assert os.listdir(door / "corrections") == ["ago3.unmarked.json"]
    assert os.listdir(yard / "corrections") == ["taught.wrong.json"]
    assert b"ago40" not in b"".join(contents(yard).values())


@pytest.mark.parametrize("is_enabled", [True, False])
def test_old_days_go_once_the_clock_can_be_trusted(clock, tmp_path, pipeline, is_enabled):
    leave_history(tmp_path, [40, 3])
    damaged = tmp_path / "history.damaged-1"
    damaged.touch()
    os.utime(damaged, (0, 0))
    clock.is_synced = False
    stored = open_stored(tmp_path, Config(history={"enabled": is_enabled}), pipeline)
    retention = Retention(stored, list)
    turn(retention)
    assert kept_alerts(tmp_path) == ["ago40", "ago3"]
    clock.run_for(CLOCK_IS_SET_WITHIN_S)
    turn(retention)
    assert kept_alerts(tmp_path) == ["ago3"]
    assert not damaged.exists()


def test_a_folder_that_is_in_use_or_damaged_is_left_and_stops_nothing(clock, tmp_path, pipeline):
    used, damaged, unused = (leave_history(tmp_path / name, [40, 3]) for name in "abc")
    Database(damaged).path.write_bytes(b"a holiday photo" * 999)
    with ExitStack() as stack:
        stack.enter_context(locked(used))
        own = stack.enter_context(locked(tmp_path / "own"))
        turn(Retention(open_stored(own, Config(), pipeline), lambda: [used, damaged, unused]))
    assert (kept_alerts(used), kept_alerts(unused)) == (["ago40", "ago3"], ["ago3"])


@pytest.mark.parametrize("table", ["", "[[cameras]]"])
def test_a_removed_camera_is_erased_by_its_name_and_no_other_is(tmp_path, table):
    hall = leave_history(tmp_path / ("data/cameras/hall" if table else "data"), [1])
    door = leave_history(tmp_path / "data/cameras/door", [2])
    config = tmp_path / "mien.toml"
    config.write_text(f"state_dir = 'data'\n{table}\ndevice = 'hall'\nsource = 'usb:99'")

    assert "give --device door" in mien("history", "--config", config).stderr
    assert_refused(mien("history", "--config", config, "--erase", "--device=dor"), "hall or door")
    assert mien("history", "--config", config, "--erase", "--device=door").returncode == 0

    assert os.listdir(door) == ["lock"]
    assert kept_alerts(hall) == ["ago1"]


def test_a_file_under_a_cameras_name_leaves_its_history_as_it_is(tmp_path, story, broker):
    hall = leave_history(tmp_path / "state/mien/hall", [40, 3])
    before = contents(hall)
    command = ["run", "--source", story, "--fast", "--device=hall"]
    assert mien(*command, "--broker", broker).returncode == 0
    assert len(json_lines(mien(*command, "--state-dir", hall).stdout)) == 2
    changed = {file.name for file, content in contents(hall).items() if content != before.get(file)}
    assert changed == {"outbox.json", "printed.json"}
    assert before.keys() <= contents(hall).keys()

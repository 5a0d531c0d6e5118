import csv
import os

import pytest

from fleets import alert
from histories import NEW_YEAR_S, SIGNS
from mien.common.clock import DAY_S, wall_s
from mien.history.records import Activity, Alert
from mien.history.store import History
from mien.mqtt.outbox import Outboxes
from support import assert_refused, mien

# In Berlin, half past midnight on the day that summer time begins, which has 23 hours.
SHORT_DAY_S = NEW_YEAR_S + 86 * DAY_S + 23.5 * 3600
ALERT = Alert("a1", SHORT_DAY_S + 5, 1, None, 0.912, "eyes wide", SIGNS, True, 12.04, "calmed")


@pytest.fixture
def config(tmp_path):
    folder = tmp_path / "hall"
    folder.mkdir()
    history = History(folder, keep_days=3000)
    history.add_moment(Activity(SHORT_DAY_S, 60, 60, 15, 0.9, "fear", "too_small", 45))
    history.add_moment(Activity(SHORT_DAY_S + 23 * 3600, 60))
    history.add_moment(Activity(wall_s(), 30, 30, 30, 0.1, "neutral"))
    history.put_alert(ALERT)
    history.put_alert(Alert("r1", SHORT_DAY_S + 9, 1, rule="sad", cause="restarted"))
    history.save_everything()
    (tmp_path / "mien.toml").write_text('state_dir = "hall"\ntimezone = "europe/berlin"')
    return tmp_path / "mien.toml"


def table(*arguments):
    return list(csv.DictReader(mien("history", *arguments).stdout.splitlines()))


def test_it_prints_each_local_day_with_its_alerts(config):
    *earlier, today = mien("history", "--config", config).stdout.splitlines()
    assert earlier == [
        "Sun 2026-03-29  watched 1 min, present 1 min, 25% of it judged,"
        " too_small for 45 s, 1 alert",
        "  00:30:05  alert a1, calmed after 12 s, score 0.91: eyes wide (muted)",
        "  00:30:09  rule sad, restarted",
        "Mon 2026-03-30  watched 1 min, nobody seen, 0 alerts",
    ]
    assert today.endswith("present 30 s, 100% of it judged, 0 alerts")
    assert mien("history", "--config", config, "--days=2").stdout.splitlines() == [today]
    assert today in mien("history", "--config", config, "--device=as-it-ran").stdout


def test_an_alert_whose_minutes_were_lost_is_not_one_with_nobody_there(tmp_path):
    history = History(tmp_path, keep_days=3000)
    history.put_alert(ALERT)
    history.save_alerts()
    assert "no minute on record, 1 alert" in mien("history", "--state-dir", tmp_path).stdout


def test_its_tables_leave_empty_what_was_not_measured(config):
    seen, empty, _ = table("--config", config, "--csv=minutes")
    assert ",".join(seen.values()) == "2026-03-29T00:30:00+01:00,60,60,15,0.25,0.9,fear,too_small"
    assert ",".join(empty.values()) == "2026-03-30T00:30:00+02:00,60,0,0,,,,"
    anxious, sad = table("--config", config, "--csv=alerts")
    assert anxious["signs"] == "eyes wide=0.47; brows drawn together=0.31; mouth open=0.22"
    assert (sad["rule"], sad["duration_s"], sad["score"]) == ("sad", "", "")


def test_erasing_keeps_only_the_alert_that_a_subscriber_may_have_heard_of(config):
    folder = config.parent / "hall"
    outbox = Outboxes.of(folder, for_broker=True).alerts
    outbox.add(alert("sent"))
    for _ in range(2):
        outbox.delivered(outbox.next_to_send())
    outbox.add([*alert("on-its-way"), *alert("unheard")])

    run = mien("history", "--config", config, "--erase")

    assert "2 undelivered events" in run.stderr
    assert "add --broker" in run.stderr
    assert sorted(os.listdir(folder)) == ["lock", "outbox.json"]
    kept = (folder / "outbox.json").read_text()
    assert [id for id in ('"sent"', '"on-its-way"', '"unheard"') if id in kept] == ['"on-its-way"']


def test_the_only_device_needs_no_name_unless_it_is_to_be_erased(config, tmp_path):
    (tmp_path / "hall/lock").touch()
    (tmp_path / "state/mien").mkdir(parents=True)
    (tmp_path / "hall").rename(tmp_path / "state/mien/hall")
    assert_refused(mien("history", "--erase"), "--device", "hall")
    assert "alert a1" in mien("history").stdout


def test_no_camera_of_a_shared_folder_is_taken_for_another(config, tmp_path):
    shared = tmp_path / "data"
    (shared / "cameras").mkdir(parents=True)
    (tmp_path / "hall/lock").touch()
    hall = (tmp_path / "hall").rename(shared / "cameras/hall")
    for device in ([], ["--device=hal"]):
        assert_refused(mien("history", "--erase", "--state-dir", shared, *device), "with hall")
    assert mien("history", "--erase", "--state-dir", shared, "--device=hall").returncode == 0
    assert os.listdir(hall) == ["lock"]


def test_mistakes_name_their_remedy(config, tmp_path):
    (tmp_path / "hall/lock").touch()
    assert_refused(mien("history", "--state-dir", tmp_path / "hal"), "--device", "beside it: hall")
    assert_refused(mien("history", "--config", config, "--erase", "--days=1"), "leave --days out")
    (tmp_path / "hall/history.sqlite").write_bytes(b"a holiday photo" * 999)
    assert_refused(mien("history", "--config", config), "history.sqlite", "damaged")

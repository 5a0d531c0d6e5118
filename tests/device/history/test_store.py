import itertools
import os
import random
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from histories import ALERTS_A_DAY, NEW_YEAR_S, live_a_day
from mien.common.clock import DAY_S
from mien.common.errors import MienError
from mien.history import report
from mien.history.database import FORMAT_VERSION, Database
from mien.history.days import days
from mien.history.records import Activity, Alert
from mien.history.store import History
from support import ROOT, wait_until

HOUR_S = 3600
ALL_TIME = (0, 2 * NEW_YEAR_S)
MB = 10**6


def alert(id, day=0):
    return Alert(id, NEW_YEAR_S + day * DAY_S, track=1, score=0.9, reason="eyes wide")


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def work_of_week_view(history, last_day):
    """In instructions of SQLite's virtual machine, which no load on this machine can change."""
    steps = itertools.count()
    connect = sqlite3.connect

    def count_a_step():
        next(steps)

    def connect_and_count(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(count_a_step, 100)
        return connection

    end_s = NEW_YEAR_S + (last_day + 1) * DAY_S
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_and_count)
        assert len(history.activity(end_s - 7 * DAY_S, end_s, HOUR_S)) == 7 * 24
        assert len(history.alerts(end_s - 7 * DAY_S, end_s)) == 7 * ALERTS_A_DAY
    return next(steps)


def written_bytes():
    """Whole blocks on a disk. A folder in memory has none, so there the bytes themselves count."""
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["write_bytes"]), int(counts["wchar"])


def test_a_whole_year_is_small_and_its_last_week_is_as_quick_as_its_first(tmp_path):
    history = History(tmp_path, keep_days=365)
    work = {}
    for day in range(365):
        live_a_day(history, day)
        if day in (6, 364):
            work[day] = work_of_week_view(history, day)
    assert len(history.alerts(*ALL_TIME)) == 365 * ALERTS_A_DAY
    assert len(on_disk(tmp_path)) < 20 * MB
    assert work[364] <= 1.01 * work[6]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_busy_day_writes_little_and_drops_the_oldest_without_a_trace(tmp_path):
    history = History(tmp_path, keep_days=30)
    for day in range(31):
        live_a_day(history, day)
    oldest = history.alerts(*ALL_TIME)[:ALERTS_A_DAY]
    assert oldest[0].id.encode() in on_disk(tmp_path)

    before = written_bytes()
    live_a_day(history, 31, as_a_device=True)
    written = max(now - then for now, then in zip(written_bytes(), before, strict=True))

    assert 0 < written < 4 * MB
    assert history.activity(*ALL_TIME)[0].start_s == NEW_YEAR_S + DAY_S
    left = on_disk(tmp_path)
    assert not any(old.id.encode() in left for old in oldest)


WRITE_FOR_EVER = """
import sys
from pathlib import Path
from histories import *
from mien.history.store import History

history = History(Path(sys.argv[1]), keep_days=365)
for day in range(int(sys.argv[2]), 9999):
    live_a_day(history, day, as_a_device=True)
    print(day, flush=True)
"""


def test_being_killed_within_a_save_loses_no_earlier_one(start, tmp_path):
    folder = tmp_path / "state"
    folder.mkdir()
    journal = folder / "history.sqlite-journal"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*sys.path, str(ROOT / "tests")])}
    whole_days = []
    for first_day in range(0, 300, 10):
        writer = start(sys.executable, "-c", WRITE_FOR_EVER, folder, first_day, env=environment)
        wait_until(lambda writer=writer: writer.stdout and journal.exists())
        writer.kill()
        whole_days += map(int, writer.stdout.split())
        if journal.exists():
            break
    assert journal.exists()

    history = History(folder, keep_days=365)
    for day in whole_days:
        start_s = NEW_YEAR_S + day * DAY_S
        assert len(history.alerts(start_s, start_s + DAY_S)) == ALERTS_A_DAY
        assert len(history.activity(start_s, start_s + DAY_S - 60)) == 24 * 60 - 1
    with closing(sqlite3.connect(folder / "history.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


moments = st.tuples(st.integers(0, 600), st.integers(0, 9), st.sampled_from(["go", "save", "stop"]))


@given(st.lists(moments, max_size=12), st.sampled_from([60, 120, HOUR_S]))
def test_no_second_is_lost_or_doubled_however_the_clock_and_the_runs_go(
    tmp_path_factory, moments, step_s
):
    folder = tmp_path_factory.mktemp("history")
    history = History(folder, keep_days=30)
    for at_s, length_s, then in moments:
        history.add_moment(Activity(NEW_YEAR_S + at_s, length_s, length_s, score=length_s / 10))
        if then == "save":
            history.save()
        if then == "stop":
            history.save_everything()
            history = History(folder, keep_days=30)

    steps = history.activity(NEW_YEAR_S, NEW_YEAR_S + DAY_S, step_s)

    lengths_s = {}
    for at_s, length_s, _ in moments:
        lengths_s.setdefault(NEW_YEAR_S + at_s // step_s * step_s, []).append(length_s)
    assert {step.start_s: (step.present_s, step.score) for step in steps} == {
        start_s: (sum(each), max(each) / 10) for start_s, each in lengths_s.items()
    }


def test_an_alert_that_a_crash_left_open_is_ended_with_no_made_up_length(tmp_path):
    history = History(tmp_path, keep_days=30)
    history.put_alert(alert("a"))
    history.save_alerts()
    (found,) = History(tmp_path, keep_days=30).alerts(*ALL_TIME)
    assert (found.cause, found.duration_s) == ("restarted", None)
    assert stat.S_IMODE((tmp_path / "history.sqlite").stat().st_mode) == 0o600


def test_a_program_that_holds_the_file_only_delays_the_save(tmp_path):
    history = History(tmp_path, keep_days=30)
    live_a_day(history, 0)
    history.put_alert(alert("late"))
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as other:
        reading = other.execute("SELECT * FROM minutes")
        history.save_everything()
        assert "locked" in history.fault
        assert len(history.alerts(*ALL_TIME)) == ALERTS_A_DAY + 1
        reading.close()
    history.save_everything()
    assert history.fault is None
    assert len(History(tmp_path, 30).alerts(*ALL_TIME)) == ALERTS_A_DAY + 1
    assert History(tmp_path, 30).activity(*ALL_TIME, step_s=ALL_TIME[1])[0].watched_s == DAY_S


@pytest.mark.parametrize("kept_bytes", [50, 3000])
def test_a_damaged_file_is_kept_aside_until_it_is_erased(tmp_path, kept_bytes):
    live_a_day(History(tmp_path, keep_days=30), 0)
    path = tmp_path / "history.sqlite"
    damaged = path.read_bytes()[:kept_bytes] + b"\xff" * 50_000
    path.write_bytes(damaged)

    history = History(tmp_path, keep_days=30)
    history.put_alert(alert("a"))
    history.save_alerts()

    assert [found.id for found in History(tmp_path, 30).alerts(*ALL_TIME)] == ["a"]
    assert [file.read_bytes() for file in tmp_path.glob("*.damaged-*")] == [damaged]
    history.erase()
    assert list(tmp_path.iterdir()) == []


def test_the_file_of_a_newer_mien_is_left_as_it_is(tmp_path):
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = on_disk(tmp_path)
    history = History(tmp_path, keep_days=30)
    live_a_day(history, 0)
    assert "a newer mien" in history.fault
    with pytest.raises(MienError, match="update mien"):
        history.alerts(*ALL_TIME)
    assert on_disk(tmp_path) == before
    history.erase()
    assert history.fault is None


def test_a_flipped_bit_is_named_as_damage_and_never_stops_the_writer(tmp_path):
    history = History(tmp_path, keep_days=30)
    history.add_moment(Activity(NEW_YEAR_S, 60, 60, 15, 0.9, "fear", "too_small", 45))
    history.put_alert(Alert("a", NEW_YEAR_S + 0.5, 1, None, 0.9, "eyes wide", {"eyes wide": 1.0}))
    history.save_everything()
    database = Database(tmp_path)
    whole = database.path.read_bytes()
    chance = random.Random(0)
    refusals = 0
    for index in chance.sample([index for index, byte in enumerate(whole) if byte], 200):
        damaged = bytearray(whole)
        damaged[index] ^= 1 << chance.randrange(8)
        database.path.write_bytes(damaged)
        try:
            list(report.lines(days(database, 0, None), None, {}))
        except MienError:
            refusals += 1
        History(tmp_path, keep_days=30)
    assert refusals > 20

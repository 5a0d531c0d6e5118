"""From the loop's turns to the history, by a clock that may be wrong."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest

from histories import NEW_YEAR_S, live_a_day
from mien.analysis.records.events import Event
from mien.analysis.records.results import Anxiety, Expression, Face, Result
from mien.analysis.room import PRESENT_FOR_S
from mien.common.clock import DAY_S
from mien.common.control import DeviceStatus
from mien.history.store import History
from mien.runtime.recorder import SAVE_EVERY_S, Recorder
from mien.runtime.today import Today

BOX = (0, 0, 99, 99)
CALM = Face(1, BOX, Expression({"happiness": 1.0}), anxiety=Anxiety("calm", 0.25))
FAR = Face(2, BOX, anxiety=Anxiety("unknown", code="too_small"))
START = Event("a", "start", 1, 0.8, "eyes wide", 5.0)
END = replace(START, event="end", score=0.9, duration_s=7.0, cause="calmed")
ALL_TIME = (0, 2 * NEW_YEAR_S)


class Run:
    def __init__(self, clock, folder, zone="UTC"):
        self._clock = clock
        self.history = History(folder, keep_days=30)
        self.today = Today(self.history, ZoneInfo(zone))
        self.recorder = Recorder(self.history, folder, lambda: None)

    def see(self, faces, length_s, mode="running", **status):
        for _ in range(round(length_s)):
            self._clock.run_for(1)
            for sink in (self.today, self.recorder):
                sink.on_frame(None, Result(0.0, (640, 360), tuple(faces)))
                sink.on_status(DeviceStatus(mode, **status))

    def stop(self):
        self.recorder.on_status(DeviceStatus("running", is_last=True))


def saved(folder):
    return History(folder, keep_days=30)


def test_each_minute_says_what_was_seen_and_what_could_not_be(clock, tmp_path):
    clock.run_for(-0.5)
    run = Run(clock, tmp_path)
    run.see([CALM], 60)
    run.see([CALM], 15)
    run.see([CALM, FAR], 45)
    run.see([], 60)
    run.see([], 60, blind_spot="dark")
    run.see([], 60, mode="paused")
    run.see([], 60)
    run.stop()

    rows = [
        (row.watched_s, row.present_s, row.judged_s, row.score, row.expression, row.cause)
        for row in saved(tmp_path).activity(*ALL_TIME)
    ]
    assert rows == [
        (60, 60, 60, 0.25, "happiness", None),
        (60, 60, 15, 0.25, "happiness", "too_small"),
        (60, PRESENT_FOR_S - 1, 0, None, None, "too_small"),
        (0, 0, 0, None, None, "too_dark"),
        (60, 0, 0, None, None, None),
    ]


def test_minutes_wait_in_memory_but_an_alert_does_not(clock, tmp_path):
    run = Run(clock, tmp_path)
    run.see([CALM], SAVE_EVERY_S - 1)
    assert list(tmp_path.iterdir()) == []
    assert len(run.history.activity(*ALL_TIME)) == SAVE_EVERY_S / 60
    run.see([CALM], 1)
    assert len(saved(tmp_path).activity(*ALL_TIME)) == SAVE_EVERY_S / 60
    run.recorder.on_events([START])
    run.recorder.on_events([END])
    (alert,) = saved(tmp_path).alerts(*ALL_TIME)
    assert (alert.start_s, alert.score, alert.duration_s) == (clock.wall_s, 0.9, 7.0)


def test_todays_share_outlives_a_restart_and_ends_at_the_local_midnight(clock, tmp_path):
    clock.run_for(3 * 3600 - 300)  # five minutes before midnight in Tokyo
    run = Run(clock, tmp_path, "Asia/Tokyo")
    assert run.today.judged_share() is None
    run.see([CALM], 30)
    run.see([FAR], 90)
    run.stop()

    run = Run(clock, tmp_path, "Asia/Tokyo")
    run.see([CALM], 120)
    assert run.today.judged_share() == 150 / 240
    run.see([], 120)
    assert run.today.judged_share() is None


@pytest.mark.parametrize("stale_s", [3 * DAY_S, NEW_YEAR_S, -400 * DAY_S])
def test_what_was_seen_before_the_clock_was_set_gets_its_true_time(clock, tmp_path, stale_s):
    earlier = saved(tmp_path)
    live_a_day(earlier, -1)
    earlier.save_everything()
    true_start_s = clock.wall_s
    clock.wall_s -= stale_s
    clock.is_synced = False
    run = Run(clock, tmp_path)
    run.see([CALM], 90)
    run.recorder.on_events([START])
    run.recorder.on_events([END])
    clock.wall_s += stale_s
    clock.is_synced = True
    run.see([CALM], 29)
    run.stop()

    history = saved(tmp_path)
    yesterday, today = history.activity(0, 3 * NEW_YEAR_S, step_s=DAY_S)
    assert (yesterday.watched_s, today.watched_s) == (DAY_S, 119)
    assert history.activity(NEW_YEAR_S, NEW_YEAR_S + DAY_S)[0].start_s == true_start_s
    assert history.alerts(0, 3 * NEW_YEAR_S)[-1].start_s == true_start_s + 90


def test_a_laptop_that_slept_keeps_the_times_from_before(clock, tmp_path):
    run = Run(clock, tmp_path)
    run.see([CALM], 59)
    clock.wall_s += 8 * 3600
    run.see([CALM], 60)
    first, second = run.history.activity(*ALL_TIME)
    assert second.start_s - first.start_s == 8 * 3600 + 60

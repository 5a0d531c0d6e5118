"""The live feed, with cameras that the tests script and a clock that they set."""

import queue
import threading
import types
from contextlib import closing

import numpy as np
import pytest

from fake_cameras import BLUE
from mien.capture.drivers.interface import CameraError
from mien.capture.freeze import FROZEN_AFTER_S, FreezeWatch
from mien.capture.live import (
    FIRST_PICTURE_WITHIN_S,
    MAX_HUNG_THREADS,
    USABLE_PICTURE_WITHIN_S,
    LiveFeed,
)
from support import wait_until


@pytest.fixture
def clock(monkeypatch):
    clock = types.SimpleNamespace(now_s=0.0)
    clock.monotonic = lambda: clock.now_s
    monkeypatch.setattr("mien.capture.live.time", clock)
    return clock


class ScriptedCamera:
    def __init__(self, clock):
        self._clock = clock
        self._script = queue.Queue()

    def __call__(self, demand):
        for at_s, pixels in iter(self._script.get, "unplugged"):
            self._clock.now_s = at_s
            try:
                yield pixels if demand.wants_picture() else None
            finally:
                self._script.task_done()

    def unplug(self):
        self._script.put("unplugged")

    def show(self, pixels, at_s):
        """Returns when the feed has dealt with it."""
        self._script.put((at_s, pixels))
        self._script.join()


@pytest.fixture
def camera(clock):
    return ScriptedCamera(clock)


@pytest.fixture
def feed(camera):
    with closing(LiveFeed("test", camera)) as feed:
        yield feed
        camera.unplug()


def numbered(number):
    return np.full((4, 4, 3), (number, 0, 255), np.uint8)


def test_a_slow_loop_gets_the_newest_frame(camera, feed):
    for number in range(10):
        camera.show(numbered(number), at_s=number / 30)
    frame = feed.next_frame(0)
    assert np.array_equal(frame.pixels_bgr, numbered(9))
    assert (frame.index, feed.dropped) == (9, 9)
    assert feed.next_frame(0) is None


def test_with_ticks_only_each_tick_gets_its_first_frame_until_all_are_wanted(camera, feed):
    given = []
    for number in range(33):
        feed.ticks_only = number <= 30
        camera.show(numbered(number), at_s=number / 30)
        frame = feed.next_frame(0)
        if frame:
            given.append(frame.index)
    assert given == [0, 8, 15, 23, 30, 31, 32]
    assert feed.dropped == 0


def test_a_camera_whose_every_frame_is_broken_is_named(camera, feed):
    camera.show(None, at_s=0)
    assert feed.fault is None
    camera.show(None, at_s=USABLE_PICTURE_WITHIN_S + 1)
    assert "cannot be decoded" in wait_until(lambda: feed.fault)


def test_a_camera_that_fails_in_any_way_is_opened_again():
    faults = [CameraError("is unplugged"), RuntimeError("driver")]

    def driver(demand):
        if faults:
            raise faults.pop()
        yield BLUE

    with closing(LiveFeed("test", driver)) as feed:
        assert wait_until(lambda: feed.next_frame(0.1)).index == 0
    assert not faults


def test_an_hour_of_hangs_piles_up_few_threads_and_the_camera_comes_back(clock):
    freed = threading.Event()
    threads_before = threading.active_count()

    def driver(demand):
        freed.wait()
        yield BLUE

    with closing(LiveFeed("test", driver)) as feed:
        while clock.now_s < 3600:
            clock.now_s += FIRST_PICTURE_WITHIN_S + 1
            assert feed.next_frame(0) is None
        assert "hangs" in feed.fault
        assert 1 < threading.active_count() - threads_before <= MAX_HUNG_THREADS
        freed.set()
        wait_until(lambda: feed.next_frame(0.1))
    wait_until(lambda: threading.active_count() <= threads_before)


def first_second_frozen(pictures, period_s=1):
    watch = FreezeWatch()
    for number, pixels in enumerate(pictures):
        try:
            watch.check(pixels, number * period_s)
        except CameraError:
            return number * period_s
    return None


def test_one_picture_over_and_over_is_a_frozen_camera():
    assert first_second_frozen([BLUE] * 60) == FROZEN_AFTER_S


def test_pictures_far_apart_must_repeat_more_than_once():
    assert first_second_frozen([BLUE] * 6, period_s=12) == 36


def test_a_black_room_is_not_a_frozen_camera():
    assert first_second_frozen([np.zeros_like(BLUE)] * 60) is None


def test_a_change_in_one_corner_is_enough():
    changed = BLUE.copy()
    changed[0, 0, 1] = 1
    assert first_second_frozen([BLUE, changed] * 30) is None

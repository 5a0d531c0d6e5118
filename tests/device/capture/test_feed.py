"""A file, played as if it were a camera."""

import types
from contextlib import closing, suppress

import cv2
import numpy as np
import pytest

from mien.capture.feed import FeedEnded, FileFeed
from support import write_video


@pytest.fixture(scope="module")
def one_second(tmp_path_factory):
    pictures = [np.full((32, 32, 3), 8 * number, np.uint8) for number in range(30)]
    return write_video(tmp_path_factory.mktemp("feed") / "a.mp4", pictures, fps=30)


@pytest.fixture
def clock(monkeypatch):
    """It moves only while the feed sleeps."""
    clock = types.SimpleNamespace(now_s=100.0)
    clock.monotonic = lambda: clock.now_s
    clock.sleep = lambda duration_s: setattr(clock, "now_s", clock.now_s + duration_s)
    monkeypatch.setattr("mien.capture.feed.time", clock)
    return clock


def all_frames(feed):
    frames = []
    with closing(feed), suppress(FeedEnded):
        while True:
            frames.append(feed.next_frame(0.1))
    return [frame for frame in frames if frame]


@pytest.mark.parametrize("fast", [False, True])
def test_with_ticks_only_it_gives_the_frames_that_alerts_need(one_second, pipeline, clock, fast):
    needed = []
    for frame in all_frames(FileFeed(one_second, fast=True)):
        if pipeline.needs(frame.t):
            pipeline.step(frame.pixels_bgr, frame.t)
            needed.append(frame)
    feed = FileFeed(one_second, fast=fast)
    feed.ticks_only = True
    given = all_frames(feed)
    assert [frame.index for frame in given] == [frame.index for frame in needed] == [0, 8, 15, 23]
    assert np.array_equal([f.pixels_bgr for f in given], [f.pixels_bgr for f in needed])
    assert feed.now_s() == pytest.approx(29 / 30)


def test_each_frame_comes_at_its_own_time_and_a_pause_stops_the_file(one_second, clock):
    with closing(FileFeed(one_second)) as feed:
        for _ in range(16):
            feed.next_frame(1)
        assert clock.now_s == pytest.approx(100.5)
        feed.pause()
        assert feed.next_frame(60) is None
        feed.resume()
        assert feed.next_frame(1).index == 16
        assert clock.now_s == pytest.approx(160.5 + 1 / 30)


def test_time_and_index_go_on_rising_when_it_is_played_again(one_second):
    answers = iter([True, False])
    frames = all_frames(FileFeed(one_second, fast=True, again=lambda: next(answers)))
    assert [frame.index for frame in frames] == list(range(60))
    assert np.diff([frame.t for frame in frames]).min() > 0


def test_each_page_of_a_photo_gets_a_tick_of_its_own(tmp_path):
    cv2.imwritemulti(str(tmp_path / "a.tif"), [np.zeros((8, 8, 3), np.uint8)] * 2)
    answers = iter([True, False])
    frames = all_frames(FileFeed(tmp_path / "a.tif", fast=True, again=lambda: next(answers)))
    assert [frame.t for frame in frames] == [0, 0.25, 0.5, 0.75]

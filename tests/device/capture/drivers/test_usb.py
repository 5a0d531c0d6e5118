import sys
import threading
from contextlib import closing

import cv2
import numpy as np
import pytest

from fake_cameras import BLUE, Demand, pictures_of
from mien.capture.cameras import AttachedCamera, camera_feed
from mien.capture.config import CameraConfig
from mien.capture.drivers.interface import CameraError
from mien.capture.source import parse_source
from support import wait_until


def test_an_unplugged_camera_is_named_and_released(webcam):
    webcam.frames_left = 1
    pictures = pictures_of("usb:0")
    assert np.array_equal(next(pictures), BLUE)
    with pytest.raises(CameraError, match="stopped"):
        next(pictures)
    assert not webcam.is_open


@pytest.mark.parametrize(
    ("settings", "size", "is_mjpg"),
    [
        ({}, (640, 360), False),
        ({"height": 480}, (640, 480), False),
        ({"width": 1280}, (1280, 720), True),
        ({"height": 1080}, (1920, 1080), True),
        ({"width": 800, "height": 448}, (800, 448), True),
        ({"fps": 60}, (640, 360), True),
    ],
)
def test_the_size_that_was_asked_for_is_given(webcam, settings, size, is_mjpg):
    next(pictures_of("usb:0", **settings))
    assert (webcam.size, webcam.is_mjpg) == (size, is_mjpg)


def test_an_unwanted_frame_is_not_decoded(webcam):
    pictures = pictures_of("usb:0", Demand(wanted=False))
    assert [next(pictures), next(pictures)] == [None, None]
    assert webcam.decodings == 0


def test_one_broken_jpeg_does_not_close_the_camera(webcam):
    pictures = pictures_of("usb:0")
    webcam.picture = None
    assert next(pictures) is None
    webcam.picture = BLUE
    assert np.array_equal(next(pictures), BLUE)


@pytest.mark.parametrize("source", ["auto", "usb:2"])
def test_it_is_found_again_under_another_number(webcam, tmp_path, source):
    link = tmp_path / "platform-xhci-hcd.0-usb-0:1:1.0-video-index0"  # as udev makes it
    camera = AttachedCamera(parse_source(source), CameraConfig())
    for webcam.index in (2, 0):
        node = tmp_path / f"video{webcam.index}"
        node.touch()
        link.unlink(missing_ok=True)
        link.symlink_to(node)
        assert np.array_equal(next(camera.pictures(Demand())), BLUE)


def test_windows_gets_directshow_and_the_format_last(webcam, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    next(pictures_of("usb:0", width=1280))
    assert webcam.backends == [cv2.CAP_DSHOW]
    assert webcam.settings[-1][0] == cv2.CAP_PROP_FOURCC


def test_macos_asks_on_the_main_thread_but_not_while_paused(webcam, monkeypatch):
    threads = []

    def video_capture(index, backend):
        threads.append(threading.current_thread())
        return webcam.video_capture(index, backend)

    monkeypatch.setattr(cv2, "VideoCapture", video_capture)
    monkeypatch.setattr(sys, "platform", "darwin")
    with closing(camera_feed(parse_source("usb:0"), CameraConfig(), paused=True)) as feed:
        assert feed.next_frame(0) is None
        assert threads == []
        feed.resume()
        wait_until(lambda: feed.next_frame(0.1))
    assert threads[0] is threading.main_thread()

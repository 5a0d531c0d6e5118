import sys

import cv2
import pytest

from fake_cameras import PiCamera, Webcam


@pytest.fixture(autouse=True)
def no_real_cameras(tmp_path, monkeypatch):
    """The name of /dev/video0, and udev's links, are looked up in `tmp_path`."""
    monkeypatch.setattr("mien.capture.cameras.FIRST_VIDEO_NAME", tmp_path / "name")
    monkeypatch.setattr("mien.capture.drivers.usb.PORT_LINKS", tmp_path)


@pytest.fixture
def pi(monkeypatch):
    pi = PiCamera()
    monkeypatch.setitem(sys.modules, "picamera2", pi.module())
    return pi


@pytest.fixture
def webcam(monkeypatch):
    webcam = Webcam()
    monkeypatch.setattr(cv2, "VideoCapture", webcam.video_capture)
    return webcam

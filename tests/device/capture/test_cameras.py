"""Choosing a driver, and what all drivers have in common."""

import sys

import cv2
import numpy as np
import pytest

from fake_cameras import BLUE, pictures_of
from mien.capture.drivers.interface import CameraError
from mien.capture.files import read_frames


@pytest.mark.parametrize(
    ("name", "words"),
    [("unicam-image", "needs picamera2"), ("vi-output, imx219 9-0010", "JetPack")],
)
def test_auto_never_takes_a_csi_camera_for_a_usb_one(webcam, tmp_path, monkeypatch, name, words):
    (tmp_path / "name").write_text(name)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(CameraError, match=words):
        next(pictures_of("auto"))


def test_a_numpy_clash_is_named_and_usb_still_works(webcam, tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(CameraError, match=r"beside NumPy .*dtype size changed"):
        next(pictures_of("picamera:0"))
    assert np.array_equal(next(pictures_of("auto")), BLUE)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"rotate": 90}, [[3, 1], [4, 2]]),
        ({"rotate": 180}, [[4, 3], [2, 1]]),
        ({"rotate": 270}, [[2, 4], [1, 3]]),
        ({"flip": "vertical"}, [[3, 4], [1, 2]]),
        ({"rotate": 90, "flip": "Horizontal"}, [[1, 3], [2, 4]]),
    ],
)
def test_a_picture_is_turned_clockwise_and_then_flipped(webcam, settings, expected):
    webcam.picture = np.dstack([np.uint8([[1, 2], [3, 4]])] * 3)
    picture = next(pictures_of("usb:0", **settings))
    assert picture[:, :, 0].tolist() == expected


def test_a_file_and_each_camera_agree_on_the_order_of_channels(pi, webcam, tmp_path):
    (tmp_path / "rgb.ppm").write_bytes(b"P6 4 4 255\n" + b"\0\0\xff" * 16)
    cv2.imwrite(str(tmp_path / "bgra.png"), cv2.cvtColor(BLUE, cv2.COLOR_BGR2BGRA))
    for source in ("picamera:0", "usb:0"):
        assert np.array_equal(next(pictures_of(source)), BLUE)
    for name in ("rgb.ppm", "bgra.png"):
        assert np.array_equal(next(read_frames(tmp_path / name)).pixels_bgr, BLUE)

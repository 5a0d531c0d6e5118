"""Each kind of camera as a generator of BGR pictures that raises CameraError when it fails."""

import importlib.util
import os
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from mien.capture.frame import OPEN_TIMEOUT_S, READ_TIMEOUT_S, CameraError, Pictures
from mien.capture.jetson import csi_pictures
from mien.capture.picamera import has_pi_camera, pi_pictures
from mien.capture.source import CameraKind, LiveSource, LocalCamera, RtspStream
from mien.runtime.config import CameraConfig

FIRST_VIDEO_NAME = Path("/sys/class/video4linux/video0/name")
PORT_LINKS = Path("/dev/v4l/by-path")
_port_of_index: dict[int, Path] = {}
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_FLIPS = {"horizontal": 1, "vertical": 0}


def open_camera(source: LiveSource, config: CameraConfig) -> Pictures:
    if isinstance(source, RtspStream):
        pictures = _rtsp_pictures(source.url)
    else:
        kind = _attached_kind() if source.kind == "auto" else source.kind
        drivers = {"picamera": pi_pictures, "csi": csi_pictures, "usb": _usb_pictures}
        index = _usb_index(source) if kind == "usb" else source.index
        pictures = drivers[kind](index, config)
    with closing(pictures):
        for pixels in pictures:
            turned = cv2.rotate(pixels, _TURNS[config.rotate]) if config.rotate else pixels
            flipped = cv2.flip(turned, _FLIPS[config.flip]) if config.flip in _FLIPS else turned
            yield np.asarray(flipped, dtype=np.uint8)


def _attached_kind() -> CameraKind:
    # A CSI camera has a /dev/video0 too, but that gives only the sensor's raw data.
    name = FIRST_VIDEO_NAME.read_text() if FIRST_VIDEO_NAME.exists() else ""
    if name.startswith("vi-output"):
        return "csi"
    if name.startswith(("unicam", "rp1-cfe")):
        return "picamera"
    try:
        return "picamera" if importlib.util.find_spec("picamera2") and has_pi_camera() else "usb"
    except CameraError:
        # A broken picamera2 must not hide a USB camera; with none, it is the fault to report.
        if cv2.VideoCapture(0).isOpened():
            return "usb"
        raise


def _usb_index(source: LocalCamera) -> int:
    """A camera that drops off the bus while it is open comes back under another number."""
    links = PORT_LINKS.glob("*usb*-video-index0")
    numbers = {
        link: int(link.resolve().name.removeprefix("video")) for link in links if link.exists()
    }
    if source.kind == "auto":
        return min(numbers.values(), default=0)
    for link, number in numbers.items():
        if number == source.index:
            _port_of_index.setdefault(number, link)
    return numbers.get(_port_of_index.get(source.index, PORT_LINKS), source.index)


def _rtsp_pictures(url: str) -> Pictures:
    # UDP loses packets on Wi-Fi, and a smeared face reads as an expression.
    os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;tcp")
    settings = [
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(OPEN_TIMEOUT_S * 1000)),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(READ_TIMEOUT_S * 1000)),
        *(cv2.CAP_PROP_N_THREADS, 1),  # each further decoding thread holds a frame back
    ]
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, settings)
    yield from _opencv_pictures(capture, "check its address, path and password")


def _usb_pictures(index: int, config: CameraConfig) -> Pictures:
    capture = cv2.VideoCapture(index)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, config.width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, config.height)
    capture.set(cv2.CAP_PROP_FPS, config.fps)
    remedy = f"check that /dev/video{index} exists, is free, and that you are in the group video"
    yield from _opencv_pictures(capture, remedy)


def _opencv_pictures(capture: cv2.VideoCapture, remedy: str) -> Pictures:
    try:
        if not capture.isOpened():
            raise CameraError(f"cannot be opened; {remedy}")
        limit_s = OPEN_TIMEOUT_S
        while True:
            started_s = time.monotonic()
            ok, pixels = capture.read()
            # A frozen stream still gives its last buffered frames, each after a full time-out.
            if not ok or time.monotonic() - started_s >= limit_s:
                raise CameraError("stopped giving pictures")
            limit_s = READ_TIMEOUT_S
            yield np.asarray(pixels, dtype=np.uint8)
    finally:
        capture.release()

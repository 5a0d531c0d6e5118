"""From a source's name to its feed: which driver a camera gets, and which way up its pictures go.

To add a kind of camera, write its driver in `drivers/`, give it a prefix in `source.py`, and name
it in `AttachedCamera.pictures`.
"""

import importlib.util
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from mien.capture.config import CameraConfig
from mien.capture.drivers.interface import CameraError, Demand, Driver, Pictures
from mien.capture.drivers.jetson import csi_pictures
from mien.capture.drivers.picamera import has_pi_camera, pi_pictures
from mien.capture.drivers.usb import UsbCamera
from mien.capture.live import LiveFeed
from mien.capture.source import CameraKind, LiveSource, LocalCamera
from mien.common.arrays import Pixels

FIRST_VIDEO_NAME = Path("/sys/class/video4linux/video0/name")
_ROTATIONS = {
    90: cv2.ROTATE_90_CLOCKWISE,
    180: cv2.ROTATE_180,
    270: cv2.ROTATE_90_COUNTERCLOCKWISE,
}
ROTATIONS_DEG = tuple(_ROTATIONS)
_FLIP_CODES = {"horizontal": 1, "vertical": 0}


def camera_feed(
    source: LiveSource, config: CameraConfig, *, paused: bool = False, device: str | None = None
) -> LiveFeed:
    """The log names the `device`, since the cameras of one restream have the same host and port."""
    name = f"{source} of {device}" if device else str(source)
    if isinstance(source, LocalCamera):
        camera = AttachedCamera(source, config)
        driver = partial(upright_pictures, camera.pictures, config)
        return LiveFeed(name, driver, paused=paused, before_opening=camera.ask_permission)

    # FFmpeg is large, so load it only now.
    from mien.capture.drivers.http import HttpCamera
    from mien.capture.drivers.rtsp import RtspCamera

    if source.is_http:
        driver = partial(upright_pictures, HttpCamera(source, config).pictures, config)
        return LiveFeed(name, driver, paused=paused, skip_repeats=True)
    driver = partial(upright_pictures, RtspCamera(source).pictures, config)
    # Only a stream's driver knows which of its frames have a right to repeat.
    return LiveFeed(name, driver, paused=paused, watch_for_freeze=False)


def upright_pictures(driver: Driver, config: CameraConfig, demand: Demand) -> Pictures:
    with closing(driver(demand)) as pictures:
        for pixels in pictures:
            yield None if pixels is None else _upright(pixels, config)


def rotated(pixels: Pixels, clockwise_deg: int) -> Pixels:
    if not clockwise_deg:
        return pixels
    return np.asarray(cv2.rotate(pixels, _ROTATIONS[clockwise_deg]), dtype=np.uint8)


def _upright(pixels: Pixels, config: CameraConfig) -> Pixels:
    pixels = rotated(pixels, config.rotate)
    if config.flip != "none":
        pixels = np.asarray(cv2.flip(pixels, _FLIP_CODES[config.flip]), dtype=np.uint8)
    return pixels


class AttachedCamera:
    """A camera on this machine. With `auto`, its kind is found out anew at each opening."""

    def __init__(self, source: LocalCamera, config: CameraConfig) -> None:
        self._source = source
        self._config = config
        self._usb = UsbCamera(None if source.kind == "auto" else source.index, config)

    def ask_permission(self) -> None:
        self._usb.ask_permission()

    def pictures(self, demand: Demand) -> Pictures:
        match self._kind():
            case "picamera":
                return pi_pictures(self._source.index, self._config, demand)
            case "csi":
                return csi_pictures(self._source.index, self._config, demand)
            case "usb":
                return self._usb.pictures(demand)

    def _kind(self) -> CameraKind:
        if self._source.kind != "auto":
            return self._source.kind
        # A CSI camera has a /dev/video0 too, but that gives only the sensor's raw data.
        device_name = FIRST_VIDEO_NAME.read_text() if FIRST_VIDEO_NAME.exists() else ""
        if device_name.startswith("vi-output"):
            return "csi"
        if device_name.startswith(("unicam", "rp1-cfe")):
            return "picamera"
        if importlib.util.find_spec("picamera2") is None:
            return "usb"
        try:
            return "picamera" if has_pi_camera() else "usb"
        except CameraError:
            # A broken picamera2 must not hide a USB camera. With none, it is the fault to report.
            if self._usb.is_present():
                return "usb"
            raise

"""Stand-ins for cameras that are not at hand. Each follows its library's source."""

import importlib.machinery
import os
import time
import types
from dataclasses import dataclass

import cv2
import numpy as np

from mien.capture.cameras import AttachedCamera, upright_pictures
from mien.capture.config import CameraConfig
from mien.capture.source import parse_source

BLUE = np.full((4, 4, 3), (255, 0, 0), np.uint8)


@dataclass
class Demand:
    ticks_only: bool = False
    wanted: bool = True

    def now_s(self):
        return time.monotonic()

    def wants_picture(self):
        return self.wanted


def pictures_of(source, demand=None, **settings):
    config = CameraConfig(**settings)
    camera = AttachedCamera(parse_source(source), config)
    return upright_pictures(camera.pictures, config, demand or Demand())


# Size, the part of the sensor that it reads, and frames a second, as picamera2's manual lists them.
IMX219 = [
    ((640, 480), (1000, 752, 1280, 960), 103.3),
    ((1640, 1232), (0, 0, 3280, 2464), 41.85),
    ((1920, 1080), (680, 692, 1920, 1080), 47.57),
    ((3280, 2464), (0, 0, 3280, 2464), 21.19),
]
IMX708 = [
    ((1536, 864), (768, 432, 3072, 1728), 120.13),
    ((2304, 1296), (0, 0, 4608, 2592), 56.03),
    ((4608, 2592), (0, 0, 4608, 2592), 14.35),
]


class PiTimeoutError(RuntimeError):
    pass


class PiCamera:
    """The hardware behind picamera2 0.3.38. It sees blue, until its cable comes loose."""

    def __init__(self):
        self.modes = IMX219
        self.controls = {}
        self.frames_left = 100
        self.is_busy = False
        self.is_open = False
        self.config = None
        self.fps = None
        self.copies = 0

    def module(self):
        module = types.ModuleType("picamera2")
        module.__spec__ = importlib.machinery.ModuleSpec("picamera2", None)
        module.Picamera2 = type("Picamera2", (_Picamera2,), {"hardware": self})
        module.TimeoutError = PiTimeoutError
        return module


class _Picamera2:
    hardware: PiCamera
    FRAMES_DROPPED_AT_START = 7

    def __init__(self, index):
        read_end, self.notifyme_w = os.pipe()
        self.notifymeread = os.fdopen(read_end, "rb")
        if index >= len(self.global_camera_info()):
            raise RuntimeError(f"No camera number {index} found")
        if self.hardware.is_busy:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self.hardware.is_open = True
        self.camera_controls = self.hardware.controls
        self.sensor_modes = [
            {"size": size, "crop_limits": seen, "fps": fps, "bit_depth": 10}
            for size, seen, fps in self.hardware.modes
        ]
        self._holds_request = False
        self._has_queued_job = False

    @staticmethod
    def global_camera_info():
        return [{"Id": "/base/soc/i2c0mux/i2c@1/imx219@10"}]

    def create_video_configuration(self, main, controls, sensor):
        return {"main": {"format": "XBGR8888"} | main, "controls": controls, "sensor": sensor}

    def configure(self, config):
        self.hardware.config = config
        self.set_controls(config["controls"])

    def set_controls(self, controls):
        if controls.keys() - {"FrameRate", *self.camera_controls}:
            raise RuntimeError("Control is not advertised by libcamera")
        self.hardware.fps = controls["FrameRate"]

    def start(self):
        self._frames_to_wait = self.FRAMES_DROPPED_AT_START + 1

    def capture_request(self, wait=None):
        assert wait, "would block for ever"
        assert not self._holds_request, "would run out of buffers"
        if not self.hardware.frames_left or self._frames_to_wait / self.hardware.fps > wait:
            self._has_queued_job = True
            raise PiTimeoutError
        self.hardware.frames_left -= 1
        self._frames_to_wait = 1
        self._holds_request = True
        return types.SimpleNamespace(make_array=self._make_array, release=self._release)

    def _make_array(self, stream):
        self.hardware.copies += 1
        by_format = {"RGB888": BLUE, "BGR888": BLUE[:, :, ::-1]}
        return by_format[self.hardware.config[stream]["format"]].copy()

    def _release(self):
        self._holds_request = False

    def cancel_all_and_flush(self):
        self._has_queued_job = False

    def stop(self):
        assert not self._has_queued_job, "would wait behind the job that timed out"

    def close(self):
        self.notifymeread.close()
        os.close(self.notifyme_w)
        self.hardware.is_open = False


class Webcam:
    """A USB camera behind OpenCV's V4L2 back end. As is usual, its large modes are MJPG only."""

    RAW_SIZES = ((320, 240), (640, 360), (640, 480))
    MJPG_SIZES = (*RAW_SIZES, (800, 448), (1280, 720), (1920, 1080))

    def __init__(self):
        self.index = 0
        self.picture = BLUE
        self.frames_left = 100
        self.is_open = False
        self.backends = []
        self.settings = []
        self.size = (640, 480)
        self.is_mjpg = False
        self.decodings = 0

    def video_capture(self, index, backend=cv2.CAP_ANY):
        self.backends.append(backend)
        self.is_open = index == self.index
        return self

    def isOpened(self):
        return self.is_open

    def set(self, setting, value):
        self.settings.append((setting, value))
        asked = dict(self.settings)
        self.is_mjpg = asked.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"MJPG")
        if cv2.CAP_PROP_FRAME_WIDTH in asked and cv2.CAP_PROP_FRAME_HEIGHT in asked:
            self.size = self._nearest(
                asked[cv2.CAP_PROP_FRAME_WIDTH], asked[cv2.CAP_PROP_FRAME_HEIGHT]
            )

    def _nearest(self, width, height):
        """As Linux's uvcvideo finds it: by the area that the two sizes do not share."""

        def unshared_area(size):
            shared = min(width, size[0]) * min(height, size[1])
            return width * height + size[0] * size[1] - 2 * shared

        return min(self.MJPG_SIZES if self.is_mjpg else self.RAW_SIZES, key=unshared_area)

    def grab(self):
        self.frames_left -= 1
        return self.frames_left >= 0

    def retrieve(self):
        self.decodings += 1
        return self.picture is not None, self.picture

    def release(self):
        self.is_open = False

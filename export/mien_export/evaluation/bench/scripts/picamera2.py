"""Stands in for picamera2, and plays the raw frames of camera.bgr in the working folder.

It gives 30 frames a second even when it is asked for fewer, as many cameras do. A frame costs one
copy, and only if its pixels are asked for, as with the real library.
"""

import builtins
import math
import os
import time
from typing import Any

import numpy as np

FRAMES_FILE = "camera.bgr"
FPS = 30
WIDTH_PX = 640
HEIGHT_PX = 360
_FRAME_BYTES = WIDTH_PX * HEIGHT_PX * 3

TimeoutError = builtins.TimeoutError


def _do_nothing(*_: object, **__: object) -> None:
    pass


class _Request:
    release = _do_nothing

    def __init__(self, number: int) -> None:
        self._number = number

    def make_array(self, _stream: str) -> Any:
        # Read, not mapped, so that the file does not count as mien's memory.
        offset = self._number * _FRAME_BYTES % os.path.getsize(FRAMES_FILE)
        pixels = np.fromfile(FRAMES_FILE, np.uint8, _FRAME_BYTES, offset=offset)
        return pixels.reshape(HEIGHT_PX, WIDTH_PX, 3)


class Picamera2:
    create_video_configuration = configure = set_controls = _do_nothing
    start = cancel_all_and_flush = stop = close = _do_nothing

    def __init__(self, _index: int) -> None:
        size = (WIDTH_PX, HEIGHT_PX)
        self.sensor_modes = [
            {"size": size, "crop_limits": (0, 0, *size), "fps": FPS, "bit_depth": 10}
        ]
        self.camera_controls: dict[str, object] = {}

    def capture_request(self, wait: float) -> _Request:
        now_s = time.monotonic()
        number = math.floor(now_s * FPS) + 1
        time.sleep(number / FPS - now_s)
        return _Request(number)

"""A Jetson's CSI camera, through a GStreamer child process: PyPI's OpenCV has no GStreamer."""

import os
import re
import select
import subprocess
from contextlib import suppress
from io import FileIO
from typing import NamedTuple

import cv2
import numpy as np

from mien.capture.frame import OPEN_TIMEOUT_S, READ_TIMEOUT_S, CameraError, Pictures, size_like
from mien.common.arrays import Pixels
from mien.runtime.config import CameraConfig

_LAUNCH = ("gst-launch-1.0", "-q")
_MODE_LINE = re.compile(rb"GST_ARGUS: (\d+) x (\d+) FR = (\d+[.,]?\d*) fps")
_REMEDY = "check its cable, and run `sudo systemctl restart nvargus-daemon`"
PROBE_WITHIN_S = 25.0  # GStreamer's first start scans every plugin, and must get to its end
STOP_WITHIN_S = 1.0


class _Mode(NamedTuple):
    number: int
    width: int
    height: int
    fps: int


def _widest_mode(index: int) -> _Mode:
    """The smaller modes mostly read a part of the sensor. The plugin lists them as it starts."""
    probe = f"nvarguscamerasrc sensor-id={index} num-buffers=1 ! fakesink"
    try:
        listed = subprocess.run(
            [*_LAUNCH, *probe.split()], capture_output=True, timeout=PROBE_WITHIN_S
        )
    except FileNotFoundError as error:
        raise CameraError("needs JetPack's gst-launch-1.0; on a Pi use picamera:0") from error
    except subprocess.TimeoutExpired as error:
        raise CameraError(f"does not answer; {_REMEDY}") from error
    if b"no element" in listed.stderr:
        raise CameraError("needs nvarguscamerasrc; run `sudo apt install nvidia-l4t-gstreamer`")
    modes = [
        _Mode(number, int(width), int(height), round(float(fps.replace(b",", b"."))))
        for number, (width, height, fps) in enumerate(_MODE_LINE.findall(listed.stdout))
    ]
    if not modes:
        raise CameraError(f"cannot be opened; choose it with jetson-io.py, {_REMEDY}")
    return max(modes, key=lambda mode: (mode.width * mode.height, mode.fps))


def _read_picture(pipe: FileIO, size: tuple[int, int], timeout_s: float) -> Pixels:
    bgrx = np.empty((size[1], size[0], 4), np.uint8)  # unlike BGR, its rows are never padded
    unfilled = bgrx.data.cast("B")
    while unfilled:
        count = select.select([pipe], [], [], timeout_s)[0] and pipe.readinto(unfilled)
        if not count:
            raise CameraError(f"stopped giving pictures; {_REMEDY}")
        unfilled = unfilled[count:]
    return np.asarray(cv2.cvtColor(bgrx, cv2.COLOR_BGRA2BGR), dtype=np.uint8)


def csi_pictures(index: int, config: CameraConfig) -> Pictures:
    mode = _widest_mode(index)
    size, fps = size_like((mode.width, mode.height), config.width), min(round(config.fps), mode.fps)
    # A pipe of its own, since the plugin prints to standard output.
    read_end, write_end = os.pipe()
    chain = (
        f"nvarguscamerasrc sensor-id={index} sensor-mode={mode.number}"
        f" ! video/x-raw(memory:NVMM),width={mode.width},height={mode.height},framerate={fps}/1"
        f" ! nvvidconv ! video/x-raw,format=BGRx,width={size[0]},height={size[1]}"
        f" ! fdsink fd={write_end} sync=false"
    )
    with FileIO(read_end) as pipe:
        with FileIO(write_end, "w"):
            child = subprocess.Popen(
                [*_LAUNCH, *chain.split()],
                pass_fds=[write_end],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        try:
            yield _read_picture(pipe, size, OPEN_TIMEOUT_S)
            while True:
                yield _read_picture(pipe, size, READ_TIMEOUT_S)
        finally:
            pipe.close()  # which ends a child that is still well
            with suppress(subprocess.TimeoutExpired):
                child.wait(STOP_WITHIN_S)
            child.kill()
            child.wait()

"""A Jetson's CSI camera, through a GStreamer child process: PyPI's OpenCV has no GStreamer."""

import os
import re
import select
import signal
import subprocess
import time
from contextlib import suppress
from io import FileIO
from typing import IO, NamedTuple, cast

import cv2
import numpy as np

from mien.capture.config import CameraConfig
from mien.capture.drivers.interface import (
    CLOSE_TIMEOUT_S,
    OPEN_TIMEOUT_S,
    READ_TIMEOUT_S,
    CameraError,
    Demand,
    Pictures,
    scaled_size,
)
from mien.common.arrays import Pixels

# GStreamer's first start scans every plugin, and must get to its end.
PROBE_TIMEOUT_S = 25.0
# The plugin refuses a rate that its mode cannot reach, and left to itself it asks for 30.
PROBE_FPS = 5
STOP_TIMEOUT_S = CLOSE_TIMEOUT_S - 1
PIPE_BYTES = 1 << 16

_MODE_LINE = re.compile(rb"GST_ARGUS: (\d+) x (\d+) FR = (\d+[.,]?\d*) fps")
_REMEDY = "check its cable, and run `sudo systemctl restart nvargus-daemon`"


class _Mode(NamedTuple):
    number: int
    width_px: int
    height_px: int
    fps: int


def csi_pictures(index: int, config: CameraConfig, demand: Demand) -> Pictures:
    """The sensor keeps its rate whatever the demand: to change it, Argus would have to restart."""
    mode = _widest_mode(index)
    width_px, height_px = scaled_size((mode.width_px, mode.height_px), config.width_px)
    fps = min(round(config.fps), mode.fps)
    # A pipe of its own, since the plugin prints to standard output.
    read_end, write_end = os.pipe()
    elements = [
        f"nvarguscamerasrc sensor-id={index} sensor-mode={mode.number}",
        f"video/x-raw(memory:NVMM),width={mode.width_px},height={mode.height_px},framerate={fps}/1",
        "nvvidconv",
        f"video/x-raw,format=BGRx,width={width_px},height={height_px}",
        f"fdsink fd={write_end} sync=false",
    ]
    with FileIO(read_end) as pipe:
        with FileIO(write_end, "w"):
            child = _launch(elements, output=subprocess.DEVNULL, pass_fds=[write_end])
        try:
            yield from _read_pictures(pipe, (height_px, width_px), demand)
        finally:
            _stop(child, pipe)


def _launch(elements: list[str], *, output: int, pass_fds: list[int]) -> subprocess.Popen[bytes]:
    """Argus releases the sensor only if this child shuts down by itself, so no signal may kill it.

    In a session of its own, it does not get the terminal's Ctrl-C on top of mien's. With SIGPIPE
    ignored, as it is in Python, it ends in good order even if mien crashes.
    """
    try:
        return subprocess.Popen(
            ["gst-launch-1.0", "-q", *" ! ".join(elements).split()],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            pass_fds=pass_fds,
            env=os.environ | {"LC_ALL": "C"},  # its messages are read in English
            start_new_session=True,
            restore_signals=False,
        )
    except FileNotFoundError as error:
        raise CameraError("needs JetPack's gst-launch-1.0; on a Pi use picamera:0") from error


def _stop(child: subprocess.Popen[bytes], pipe: IO[bytes]) -> None:
    """SIGINT shuts it down. It is killed only if it is stuck."""
    deadline_s = time.monotonic() + STOP_TIMEOUT_S
    child.send_signal(signal.SIGINT)
    # It may be in the middle of writing a picture, and cannot stop until that is taken.
    _drain(pipe, deadline_s)
    with suppress(subprocess.TimeoutExpired):
        child.wait(deadline_s - time.monotonic())
    child.kill()
    child.wait()


def _drain(pipe: IO[bytes], deadline_s: float) -> None:
    """Until the child closes its end, or the time is up."""
    while True:
        left_s = deadline_s - time.monotonic()
        if left_s <= 0 or not _is_readable(pipe, left_s):
            return
        if not os.read(pipe.fileno(), PIPE_BYTES):
            return


def _is_readable(pipe: IO[bytes], timeout_s: float) -> bool:
    readable, _, _ = select.select([pipe], [], [], timeout_s)
    return bool(readable)


def _widest_mode(index: int) -> _Mode:
    """The smaller modes mostly read only a part of the sensor."""
    printed = _probe(index)
    if b"no element" in printed:
        raise CameraError("needs nvarguscamerasrc; run `sudo apt install nvidia-l4t-gstreamer`")
    modes = [
        _Mode(number, int(width), int(height), round(float(fps.replace(b",", b"."))))
        for number, (width, height, fps) in enumerate(_MODE_LINE.findall(printed))
    ]
    if not modes:
        raise CameraError(f"cannot be opened; choose it with jetson-io.py, {_REMEDY}")
    return max(modes, key=lambda mode: (mode.width_px * mode.height_px, mode.fps))


def _probe(index: int) -> bytes:
    """What the plugin prints while it takes one picture. The sensor's modes are among it."""
    elements = [
        f"nvarguscamerasrc sensor-id={index} num-buffers=1",
        f"video/x-raw(memory:NVMM),framerate={PROBE_FPS}/1",
        "fakesink",
    ]
    with _launch(elements, output=subprocess.PIPE, pass_fds=[]) as child:
        try:
            printed, _ = child.communicate(timeout=PROBE_TIMEOUT_S)
        except subprocess.TimeoutExpired as error:
            _stop(child, cast(IO[bytes], child.stdout))
            raise CameraError(f"does not answer; {_REMEDY}") from error
    return printed


def _read_pictures(pipe: FileIO, shape: tuple[int, int], demand: Demand) -> Pictures:
    bgrx = np.empty((*shape, 4), np.uint8)  # unlike BGR, its rows are never padded
    timeout_s = OPEN_TIMEOUT_S
    while True:
        _fill(bgrx, pipe, timeout_s)
        timeout_s = READ_TIMEOUT_S
        if demand.wants_picture():
            yield np.asarray(cv2.cvtColor(bgrx, cv2.COLOR_BGRA2BGR), dtype=np.uint8)
        else:
            yield None


def _fill(pixels: Pixels, pipe: FileIO, timeout_s: float) -> None:
    unfilled = pixels.data.cast("B")
    while unfilled:
        count = pipe.readinto(unfilled) if _is_readable(pipe, timeout_s) else 0
        if not count:
            raise CameraError(f"stopped giving pictures; {_REMEDY}")
        unfilled = unfilled[count:]

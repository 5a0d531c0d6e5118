"""A Raspberry Pi camera, through picamera2."""

import importlib
import logging
import os
from typing import Any

import numpy as np

from mien.analysis.records.observation import GRID_S
from mien.capture.config import CameraConfig
from mien.capture.drivers.interface import (
    OPEN_TIMEOUT_S,
    READ_TIMEOUT_S,
    CameraError,
    Demand,
    Pictures,
    scaled_size,
)

# Two frames to a tick, so that no tick goes without one. The picture stays as it was: the Pi's
# tuning files end the exposure at a fifteenth of a second, however slow the frames.
TICKS_ONLY_FPS = 2 / GRID_S
# libcamera drops up to this many frames at the start, while exposure and colours settle.
SETTLING_FRAMES = 8
CONTINUOUS_AUTOFOCUS = 2  # libcamera's AfModeEnum.Continuous

SensorMode = dict[str, Any]


def has_pi_camera() -> bool:
    cameras = _import_picamera2().Picamera2.global_camera_info()
    # libcamera lists USB cameras too, which OpenCV drives better.
    return any("usb" not in camera["Id"] for camera in cameras)


def pi_pictures(index: int, config: CameraConfig, demand: Demand) -> Pictures:
    picamera2 = _import_picamera2()
    camera = _open(picamera2.Picamera2, index)
    try:
        mode = _widest_mode(camera, config.fps)
        full_fps = min(config.fps, mode["fps"])
        camera.configure(_video_configuration(camera, mode, config.width_px, full_fps))
        camera.start()
        yield from _capture(camera, full_fps, demand)
    except picamera2.TimeoutError as error:
        raise CameraError("stopped giving pictures; check its cable") from error
    finally:
        camera.cancel_all_and_flush()  # or stop() waits behind the capture that timed out
        camera.stop()
        camera.close()


def _import_picamera2() -> Any:
    logging.getLogger("picamera2").setLevel(logging.CRITICAL)  # or every retry is logged
    try:
        return importlib.import_module("picamera2")
    except ImportError as error:
        raise CameraError(
            f"needs picamera2 ({error}); run `sudo apt install python3-picamera2`,"
            " and make mien's venv with --system-site-packages"
        ) from error
    except Exception as error:
        raise CameraError(
            f"needs picamera2, which fails to load beside NumPy {np.__version__} ({error});"
            " install the system's version of NumPy in mien's venv"
        ) from error


def _open(camera_class: Any, index: int) -> Any:
    """`Picamera2(index)` in its two steps, so that what it leaves behind on failure is in reach.

    It opens a pipe first, and closes it only if the camera opened as well. Without this, an hour of
    retries would use up the process's descriptors.
    """
    camera = camera_class.__new__(camera_class)
    try:
        camera.__init__(index)
    except (IndexError, RuntimeError) as error:
        if hasattr(camera, "notifyme_w"):
            camera.notifymeread.close()
            os.close(camera.notifyme_w)
            del camera.notifyme_w  # the number may be another file's by the time of __del__
        raise CameraError("cannot be opened; check its cable, and that it is free") from error
    return camera


def _widest_mode(camera: Any, fps: float) -> SensorMode:
    """By itself picamera2 takes the mode nearest in size, which reads only the sensor's middle."""
    modes: list[SensorMode] = [mode for mode in camera.sensor_modes if "crop_limits" in mode]
    if not modes:
        raise CameraError("is no Pi camera; for a USB camera use the source usb:0")

    def widest_then_fast_enough_then_smallest(mode: SensorMode) -> tuple[int, float, int]:
        _, _, seen_width_px, seen_height_px = mode["crop_limits"]
        missing_fps = max(fps - mode["fps"], 0)
        return -seen_width_px * seen_height_px, missing_fps, mode["size"][0]

    return min(modes, key=widest_then_fast_enough_then_smallest)


def _video_configuration(camera: Any, mode: SensorMode, width_px: int, fps: float) -> Any:
    controls = {"FrameRate": fps}
    if "AfMode" in camera.camera_controls:
        controls["AfMode"] = CONTINUOUS_AUTOFOCUS
    return camera.create_video_configuration(
        # The format's name reads backwards: its bytes are B, G, R.
        main={"size": scaled_size(mode["size"], width_px), "format": "RGB888"},
        sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
        controls=controls,
    )


def _capture(camera: Any, full_fps: float, demand: Demand) -> Pictures:
    fps = full_fps
    timeout_s = OPEN_TIMEOUT_S + SETTLING_FRAMES / fps
    while True:
        request = camera.capture_request(wait=timeout_s)
        try:
            pixels = request.make_array("main") if demand.wants_picture() else None
        finally:
            request.release()
        yield pixels

        wanted_fps = min(full_fps, TICKS_ONLY_FPS) if demand.ticks_only else full_fps
        if wanted_fps != fps:
            fps = wanted_fps
            camera.set_controls({"FrameRate": fps})
        timeout_s = READ_TIMEOUT_S + 1 / fps

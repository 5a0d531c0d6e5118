"""A Raspberry Pi camera, through picamera2."""

import importlib
import logging
from typing import Any

import numpy as np

from mien.capture.frame import READ_TIMEOUT_S, CameraError, Pictures, size_like
from mien.runtime.config import CameraConfig

_CONTINUOUS_AUTOFOCUS = 2  # libcamera's AfModeEnum.Continuous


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


def has_pi_camera() -> bool:
    cameras = _import_picamera2().Picamera2.global_camera_info()
    # libcamera lists USB cameras too, which OpenCV drives better.
    return any("usb" not in camera["Id"] for camera in cameras)


def _video_configuration(camera: Any, config: CameraConfig) -> Any:
    # By itself picamera2 takes the mode nearest in size, which reads only the sensor's middle.
    def cost(mode: dict[str, Any]) -> tuple[int, float, int]:
        _, _, seen_width, seen_height = mode["crop_limits"]
        return -seen_width * seen_height, max(config.fps - mode["fps"], 0), mode["size"][0]

    modes = [mode for mode in camera.sensor_modes if "crop_limits" in mode]
    if not modes:
        raise CameraError("is no Pi camera; for a USB camera use the source usb:0")
    mode = min(modes, key=cost)
    controls: dict[str, float] = {"FrameRate": min(config.fps, mode["fps"])}
    if "AfMode" in camera.camera_controls:
        controls["AfMode"] = _CONTINUOUS_AUTOFOCUS
    return camera.create_video_configuration(
        # The format's name reads backwards: its bytes are B, G, R.
        main={"size": size_like(mode["size"], config.width), "format": "RGB888"},
        sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
        controls=controls,
    )


def pi_pictures(index: int, config: CameraConfig) -> Pictures:
    picamera2 = _import_picamera2()
    try:
        camera = picamera2.Picamera2(index)
    except (IndexError, RuntimeError) as error:
        raise CameraError("cannot be opened; check its cable, and that it is free") from error
    try:
        camera.configure(_video_configuration(camera, config))
        camera.start()
        while True:
            request = camera.capture_request(wait=READ_TIMEOUT_S)
            try:
                pixels = request.make_array("main")
            finally:
                request.release()
            yield pixels
    except picamera2.TimeoutError as error:
        raise CameraError("stopped giving pictures; check its cable") from error
    finally:
        camera.cancel_all_and_flush()  # or stop() waits behind the capture that timed out
        camera.stop()
        camera.close()

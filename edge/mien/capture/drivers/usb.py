"""A USB camera, or a laptop's own, through OpenCV."""

import sys
from pathlib import Path

import cv2
import numpy as np

from mien.capture.config import VGA_HEIGHT_PX, VGA_WIDTH_PX, CameraConfig
from mien.capture.drivers.interface import CameraError, Demand, Pictures

# udev keeps a link here for each port that has a camera in it.
PORT_LINKS = Path("/dev/v4l/by-path")
# Past VGA at this rate, raw pictures no longer fit through USB 2.
MAX_RAW_FPS = 30
MJPG = cv2.VideoWriter.fourcc(*"MJPG")


class UsbCamera:
    """The camera that has the given `index` when it is first seen, or with None the first one."""

    def __init__(self, index: int | None, config: CameraConfig) -> None:
        self._index = index
        self._config = config
        self._port: Path | None = None

    def is_present(self) -> bool:
        capture = _open(self._current_index())
        try:
            return capture.isOpened()
        finally:
            capture.release()

    def ask_permission(self) -> None:
        """macOS asks its user when a camera is opened, but only from the main thread."""
        if sys.platform == "darwin":
            _open(self._current_index()).release()

    def pictures(self, demand: Demand) -> Pictures:
        """The camera keeps its rate whatever the demand: to change it, it would have to stop."""
        index = self._current_index()
        capture = _open(index)
        try:
            if not capture.isOpened():
                raise CameraError(f"cannot be opened; {_remedy(index)}")
            _set_mode(capture, self._config)
            while capture.grab():
                if not demand.wants_picture():
                    yield None
                    continue
                # A camera often sends a broken JPEG or two, as it starts.
                is_decoded, pixels = capture.retrieve()
                yield np.asarray(pixels, dtype=np.uint8) if is_decoded else None
            raise CameraError("stopped giving pictures")
        finally:
            capture.release()

    def _current_index(self) -> int:
        """A camera that drops off the bus comes back in the same port, under another number."""
        indices = _indices_by_port()
        if self._index is None:
            return min(indices.values(), default=0)
        if self._port is None:
            ports = {index: port for port, index in indices.items()}
            self._port = ports.get(self._index)
        if self._port in indices:
            return indices[self._port]
        return self._index


def _indices_by_port() -> dict[Path, int]:
    return {
        link: int(link.resolve().name.removeprefix("video"))
        for link in PORT_LINKS.glob("*usb*-video-index0")
        if link.exists()
    }


def _open(index: int) -> cv2.VideoCapture:
    # Windows' default, Media Foundation, takes many seconds to open, and again for each setting.
    backend = cv2.CAP_DSHOW if sys.platform == "win32" else cv2.CAP_ANY
    return cv2.VideoCapture(index, backend)


def _set_mode(capture: cv2.VideoCapture, config: CameraConfig) -> None:
    is_large = config.width_px * config.height_px > VGA_WIDTH_PX * VGA_HEIGHT_PX
    needs_compression = is_large or config.fps > MAX_RAW_FPS
    # V4L2 offers the sizes and rates of the format that is set, so the format comes first.
    if needs_compression:
        capture.set(cv2.CAP_PROP_FOURCC, MJPG)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, config.width_px)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, config.height_px)
    capture.set(cv2.CAP_PROP_FPS, config.fps)
    # DirectShow forgets the format with each new size or rate, so there it comes last.
    if needs_compression and sys.platform == "win32":
        capture.set(cv2.CAP_PROP_FOURCC, MJPG)


def _remedy(index: int) -> str:
    if sys.platform in ("darwin", "win32"):
        return (
            "check that it is free, and that the system's privacy settings let your terminal use it"
        )
    return f"check that /dev/video{index} exists, is free, and that you are in the group video"

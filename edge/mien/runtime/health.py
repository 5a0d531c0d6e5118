"""The figures that go into `health`: versions, temperature and the pace of the frames."""

import platform
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from ai_edge_litert import __version__ as litert_version

from mien import __version__
from mien.common.control import DeviceStatus

_THERMAL_ZONE = Path("/sys/class/thermal/thermal_zone0/temp")
VERSIONS = {
    "mien": __version__,
    "python": platform.python_version(),
    "numpy": np.__version__,
    "opencv": cv2.__version__,
    "litert": litert_version,
}


def temperature_c() -> float | None:
    try:
        return round(int(_THERMAL_ZONE.read_text()) / 1000, 1)
    except (OSError, ValueError):
        return None


class Pace(NamedTuple):
    """Frames analysed a second, and their mean time from capture to result."""

    fps: float | None
    latency_ms: float | None


class FrameMeter:
    """Turns the loop's running totals into its pace since the last reading."""

    def __init__(self, now_s: float) -> None:
        self._read_at_s = now_s
        self._frames = 0
        self._latency_sum_s = 0.0

    def read(self, status: DeviceStatus, now_s: float) -> Pace:
        elapsed_s = now_s - self._read_at_s
        frames = status.analysed_frames - self._frames
        latency_sum_s = status.latency_sum_s - self._latency_sum_s
        self._read_at_s = now_s
        self._frames = status.analysed_frames
        self._latency_sum_s = status.latency_sum_s
        return Pace(
            fps=round(frames / elapsed_s, 1) if elapsed_s > 0 else None,
            latency_ms=round(1000 * latency_sum_s / frames, 1) if frames else None,
        )

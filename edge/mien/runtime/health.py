"""How the loop has been doing since it was last asked."""

import platform
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert import __version__ as litert_version

from mien import __version__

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


class FrameMeter:
    def __init__(self, now_s: float) -> None:
        self._restart(now_s)

    def _restart(self, now_s: float) -> None:
        self._since_s, self._frames, self._latency_sum_s = now_s, 0, 0.0

    def count(self, latency_s: float) -> None:
        self._frames += 1
        self._latency_sum_s += latency_s

    def take(self, now_s: float) -> tuple[float | None, float | None]:
        """Frames a second, and their mean latency in milliseconds."""
        frames, elapsed_s = self._frames, now_s - self._since_s
        fps = round(frames / elapsed_s, 1) if elapsed_s > 0 else None
        latency_ms = round(1000 * self._latency_sum_s / frames, 1) if frames else None
        self._restart(now_s)
        return fps, latency_ms

"""What a running device says about itself.

The loop, the live page and MQTT all speak of these, so they live below all three.
"""

from dataclasses import dataclass
from typing import Literal

Mode = Literal["running", "paused", "no_camera"]
# Why a board analyses only the frames that alerts need, though more are wanted.
ShedCause = Literal["slow", "hot"]
# Why somebody may be in front of a working camera, and yet be in no result.
BlindSpot = Literal["dark", "crowded"]
Sensitivity = Literal["low", "normal", "high"]
# Why alerts are held back.
Muted = Literal["snoozed", "quiet_hours"]


@dataclass(frozen=True)
class ControlState:
    """The settings that can be changed while the device runs. `snooze_min` is the whole length."""

    sensitivity: Sensitivity = "normal"
    ignore: tuple[tuple[float, ...], ...] = ()
    quiet_hours: str | None = None
    snoozed_until: str | None = None
    snooze_min: float | None = None
    muted: Muted | None = None


@dataclass(frozen=True)
class DeviceStatus:
    """How the loop is doing. Its counts and sums begin with the run. `is_last` ends it."""

    mode: Mode
    blind_spot: BlindSpot | None = None
    camera_fault: str | None = None
    disk_fault: str | None = None
    shed_cause: ShedCause | None = None
    analysed_frames: int = 0
    dropped_frames: int = 0
    latency_sum_s: float = 0.0
    controls: ControlState = ControlState()
    is_last: bool = False

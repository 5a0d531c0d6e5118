"""Checks of all that a device depends on. Each returns what it found, or raises the remedy."""

import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from mien.capture.cameras import camera_feed
from mien.capture.files import read_frames
from mien.capture.frame import Frame
from mien.capture.live import FIRST_PICTURE_WITHIN_S
from mien.common.clock import clock_synced, utc_now
from mien.common.errors import MienError
from mien.deploy.board import service
from mien.deploy.programs import run
from mien.mqtt.config import MqttConfig
from mien.mqtt.conversation import check_round_trip
from mien.runtime.config import Config
from mien.runtime.health import temperature_c
from mien.runtime.supervisor import CAMERA_PAUSED, Condition

MIN_FREE_BYTES = 100 << 20
HOT_C = 80.0
_POLL_S = 0.05
# Bits of `vcgencmd get_throttled`: the low ones hold now, and those from 16 on since the boot.
_LOW_VOLTAGE = 0x1_0001
_SLOWED = 0xE_000E


def check_service() -> str:
    condition = service.condition()
    if condition is None:
        raise MienError(f"is not running; {service.SEE_LOG}, then `sudo systemctl start mien`")
    return f"is running: {condition}"


def check_camera(config: Config, holder: Condition | None, *, paused: bool) -> str:
    """`holder` is the condition of a service that has the camera open, and so must be asked."""
    source = config.source
    if holder:
        if "camera" not in holder.working:
            raise MienError(f"{source} {holder.camera}")
        return f"{source} {holder.camera}, says the service"
    if paused:
        return f"{source} {CAMERA_PAUSED}, so it is left closed"
    height_px, width_px = _first_frame(config).pixels_bgr.shape[:2]
    return f"{source} gives pictures of {width_px}×{height_px}"


def _first_frame(config: Config) -> Frame:
    source = config.source
    if isinstance(source, Path):
        return next(read_frames(source))
    with closing(camera_feed(source, config.camera)) as feed:
        while True:
            if frame := feed.next_frame(_POLL_S):
                return frame
            if feed.fault or feed.now_s() > 2 * FIRST_PICTURE_WITHIN_S:
                raise MienError(f"{source} {feed.fault or 'gives no picture'}")


def check_broker(config: MqttConfig, device: str) -> str:
    check_round_trip(config, device)
    return f"{config.broker} passed a message there and back"


def check_clock() -> str:
    if sys.platform == "linux" and not clock_synced():
        raise MienError(
            f"{utc_now()} is not synchronized; let the board reach a time server (UDP port 123),"
            " and run `sudo timedatectl set-ntp true`"
        )
    return utc_now()


def check_disk(state_dir: Path) -> str:
    """Where the folder is not made yet, the nearest one above it stands in."""
    folder = next(path for path in (state_dir, *state_dir.absolute().parents) if path.exists())
    free_bytes = shutil.disk_usage(folder).free
    if free_bytes < MIN_FREE_BYTES:
        raise MienError(f"{folder} has {free_bytes >> 20} MB free; run `sudo apt clean`")
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"mien")
            os.fsync(file.fileno())
    except OSError as error:
        remedy = "use sudo" if isinstance(error, PermissionError) else "replace the card"
        raise MienError(f"{folder} cannot be written ({error.strerror}); {remedy}") from error
    return f"{folder} can be written, and has {free_bytes / 1e9:.1f} GB free"


def check_throttling() -> str:
    is_pi = shutil.which("vcgencmd") is not None
    flags = _throttling_flags() if is_pi else 0
    heat_c = temperature_c()
    is_hot = heat_c is not None and heat_c >= HOT_C
    if flags & _LOW_VOLTAGE:
        raise MienError("the voltage is or was too low; use the board's official power supply")
    if flags & _SLOWED or is_hot:
        raise MienError("heat slows or slowed the board; fit a heat sink or a fan")
    heat = "no thermometer" if heat_c is None else f"{heat_c:.0f} °C"
    return f"none since the boot; {heat}" if is_pi else f"this machine does not report it; {heat}"


def _throttling_flags() -> int:
    answer = run("vcgencmd", "get_throttled")
    try:
        return int(answer.strip().removeprefix("throttled="), 16)
    except ValueError as error:
        raise MienError("vcgencmd gives no answer; use sudo, or join the group video") from error

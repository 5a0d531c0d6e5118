"""Checks of all that a device depends on. Each returns what it found, or raises the remedy."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from pydantic import ValidationError

from mien.analysis.bundle import read_bundle
from mien.analysis.rules.judge import RuleJudge
from mien.common.clock import clock_synced, utc_now
from mien.common.errors import MienError
from mien.deploy.board import service
from mien.deploy.board.aiming import frames_of
from mien.deploy.board.self_test import self_test
from mien.deploy.programs import run
from mien.mqtt.config import MqttConfig
from mien.mqtt.conversation import check_round_trip, conversation
from mien.mqtt.payloads import Home
from mien.mqtt.topics import topic
from mien.runtime.config import Config
from mien.runtime.health import temperature_c
from mien.runtime.supervisor import CAMERA_PAUSED, Condition
from mien.web.hints import REMEDIES

MIN_FREE_BYTES = 100 << 20
HOT_C = 80.0
_LOOK_ITSELF = "to look through the camera, run this again after `sudo systemctl stop mien`"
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
        holder = holder.of_device(config.name)
        if "camera" not in holder.working:
            raise MienError(f"{source} {holder.camera}")
        return f"{source} {holder.camera}, says the service"
    if paused:
        return f"{source} {CAMERA_PAUSED}, so it is left closed"
    with closing(frames_of(config, duration_s=0)) as frames:
        height_px, width_px = next(frames).pixels_bgr.shape[:2]
    return f"{source} gives pictures of {width_px}×{height_px}"


def check_face_of_service(config: Config) -> str:
    """The service holds the camera, and has left what it sees on the broker."""
    with conversation(config.mqtt, config.name) as broker:
        broker.subscribe(topic(config.name, "doctor"), topic(config.name, "home"))
        messages = broker.round_trip()
    try:
        home = Home.model_validate_json(messages[-1].payload if messages else b"")
    except ValidationError:
        raise MienError(f"the service does not say what it sees; {_LOOK_ITSELF}") from None
    if home.status == "nobody":
        raise MienError("the service sees nobody; be in view, or use --seconds 0")
    if home.cause in (None, "calibrating") and home.presence:
        return "is read, says the service"
    hint = REMEDIES[home.cause] if home.cause else _LOOK_ITSELF
    raise MienError(f"is not read ({home.cause or home.status}), says the service\n{hint}")


def check_bundle(config: Config) -> str:
    """As `mien run` would use it: with the delegate, and for the expressions that rules name."""
    words = f"{self_test(config.bundle, config.delegate)}, passes the self-test"
    labels = read_bundle(config.bundle).classifier.labels
    for device in config.devices():
        RuleJudge(device.rules, labels)
    return f"{words} with {config.delegate.name}" if config.delegate else words


def check_broker(config: MqttConfig, devices: Sequence[str]) -> str:
    for device in devices:  # an access list may let some through, and not others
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

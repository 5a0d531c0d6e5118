"""Checks of all that a device depends on. Each returns what it found, or raises the remedy."""

import os
import secrets
import shutil
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

from paho.mqtt.client import Client

from mien.capture.cameras import open_camera
from mien.capture.files import read_frames
from mien.capture.live import FIRST_PICTURE_WITHIN_S, LiveFeed
from mien.common.clock import clock_synced, utc_now
from mien.common.errors import MienError
from mien.deploy.programs import run
from mien.mqtt.link import ANSWER_WITHIN_S, NOT_YET, POLL_S, Link
from mien.mqtt.payloads import topic
from mien.runtime.config import Config, MqttConfig
from mien.runtime.health import temperature_c
from mien.runtime.supervisor import CAMERA_PAUSED, Condition

MIN_FREE_BYTES = 100 << 20
HOT_C = 80.0
# Bits of `vcgencmd get_throttled`: the low ones hold now, and those from 16 on since the boot.
_LOW_VOLTAGE, _SLOWED = 0x1_0001, 0xE_000E


def check_camera(config: Config, service: Condition | None, paused: bool) -> str:
    source = config.source
    if service:  # which holds the camera
        if "camera" not in service.working:
            raise MienError(f"{source} {service.camera}")
        return f"{source} {service.camera}, says the service"
    if paused:
        return f"{source} {CAMERA_PAUSED}, so it is left closed"
    if isinstance(source, Path):
        frame = next(read_frames(source))
    else:
        with closing(LiveFeed(str(source), lambda: open_camera(source, config.camera))) as feed:
            while not (newest := feed.next_frame(POLL_S)):
                if feed.fault or feed.now_s() > 2 * FIRST_PICTURE_WITHIN_S:
                    raise MienError(f"{source} {feed.fault}")
        frame = newest
    height, width, _ = frame.pixels_bgr.shape
    return f"{source} gives pictures of {width}×{height}"


class _Echo:
    def __init__(self, device: str) -> None:
        self.topic, self.heard = topic(device, "doctor"), threading.Event()
        self._word = secrets.token_hex(8).encode()

    def prepare(self, client: Client) -> None:
        client.on_subscribe = lambda *_: self._call(client)
        client.on_message = lambda _, __, message: self._hear(bytes(message.payload))

    def _call(self, client: Client) -> None:
        client.publish(self.topic, self._word, qos=1)

    def _hear(self, payload: bytes) -> None:
        if payload == self._word:
            self.heard.set()

    def greet(self, client: Client) -> None:
        client.subscribe(self.topic, qos=1)

    def work(self, client: Client) -> None:
        """The answer arrives by callback."""

    def leave(self, client: Client) -> None:
        """Nothing was retained."""


def check_broker(config: MqttConfig, device: str) -> str:
    echo, deadline_s = _Echo(device), time.monotonic() + 3 * ANSWER_WITHIN_S
    with closing(Link(config, f"mien-doctor-{secrets.token_hex(4)}")) as link:
        link.start(echo)
        while not echo.heard.wait(POLL_S):
            if link.fault not in (None, NOT_YET) or time.monotonic() > deadline_s:
                muted = f"passes nothing on; let this user read and write mien/{device}/#"
                raise MienError(f"{config.broker} {link.fault or muted}")
            if link.fault is None:
                deadline_s = min(deadline_s, time.monotonic() + ANSWER_WITHIN_S)
    return f"{config.broker} passed a message there and back"


def check_clock() -> str:
    if sys.platform == "linux" and not clock_synced():
        raise MienError(
            f"{utc_now()} is not synchronized; let the board reach a time server (UDP port 123),"
            " and run `sudo timedatectl set-ntp true`"
        )
    return utc_now()


def check_disk(state_dir: Path) -> str:
    folder = next(path for path in (state_dir, *state_dir.absolute().parents) if path.exists())
    if (free_bytes := shutil.disk_usage(folder).free) < MIN_FREE_BYTES:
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
    flags, heat_c = 0, temperature_c()
    if is_pi := shutil.which("vcgencmd"):
        try:
            flags = int(run("vcgencmd", "get_throttled").strip().removeprefix("throttled="), 16)
        except ValueError as error:
            raise MienError(
                "vcgencmd gives no answer; use sudo, or join the group video"
            ) from error
    if flags & _LOW_VOLTAGE:
        raise MienError("the voltage is or was too low; use the board's official power supply")
    if flags & _SLOWED or (heat_c or 0) >= HOT_C:
        raise MienError("heat slows or slowed the board; fit a heat sink or a fan")
    heat = "no thermometer" if heat_c is None else f"{heat_c:.0f} °C"
    return f"none since the boot; {heat}" if is_pi else f"this machine does not report it; {heat}"

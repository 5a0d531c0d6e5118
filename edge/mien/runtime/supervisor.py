"""Telling systemd or a container's health check that mien is alive, and how its cameras are."""

import math
import os
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mien.common.control import DeviceStatus, Mode
from mien.runtime.sink import Sink

CAMERA_WORKS = "gives pictures"
CAMERA_PAUSED = "is paused"
BROKER_WORKS = "is connected"
_CAMERA_IN_MODE: dict[Mode, str] = {
    "running": CAMERA_WORKS,
    "paused": CAMERA_PAUSED,
    "no_camera": "gives no pictures",
}
FEED_EVERY_S = 1.0
# Longer than any turn of a working loop, and than the wait before a failed one is begun again.
STANDS_STILL_AFTER_S = 15.0
_BETWEEN_CAMERAS = " + "


class Condition(NamedTuple):
    """The line that `systemctl status` shows. Set-up, updates and the doctor read it back.

    With several cameras, `camera` reads "hall: gives pictures + door: is paused".
    """

    camera: str
    broker: str

    def __str__(self) -> str:
        return f"camera {self.camera} | broker {self.broker}"

    @classmethod
    def parse(cls, line: str) -> "Condition":
        camera, _, broker = line.removeprefix("camera ").rpartition(" | broker ")
        return cls(camera, broker)

    @classmethod
    def of_all(cls, by_device: dict[str, "Condition"]) -> "Condition":
        first, *others = by_device.values()
        if not others:
            return first
        cameras = [f"{device}: {condition.camera}" for device, condition in by_device.items()]
        faults = [each.broker for each in by_device.values() if each.broker != BROKER_WORKS]
        return cls(_BETWEEN_CAMERAS.join(cameras), faults[0] if faults else BROKER_WORKS)

    def of_device(self, device: str) -> "Condition":
        """With the words on that device's camera alone."""
        return self._replace(camera=self._cameras().get(device, self.camera))

    @property
    def working(self) -> set[str]:
        """Of "broker", "camera" for all the cameras, and "camera NAME" for each of several."""
        cameras = {
            f"camera {device}": words in (CAMERA_WORKS, CAMERA_PAUSED)
            for device, words in self._cameras().items()
        }
        is_one_working = self.camera in (CAMERA_WORKS, CAMERA_PAUSED)
        verdicts = {
            "camera": all(cameras.values()) if cameras else is_one_working,
            "broker": self.broker == BROKER_WORKS,
        }
        return {part for part, works in (verdicts | cameras).items() if works}

    def _cameras(self) -> dict[str, str]:
        """By device. It is empty for a single camera."""
        if _BETWEEN_CAMERAS not in self.camera:
            return {}
        named = (words.partition(": ") for words in self.camera.split(_BETWEEN_CAMERAS))
        return {device: words for device, _, words in named}


def is_supervised() -> bool:
    """Whether systemd runs mien, and so will start it again if it exits."""
    return bool(os.environ.get("NOTIFY_SOCKET"))


class _Report(NamedTuple):
    condition: Condition
    at_s: float


class Supervisor:
    """Gives a sign of life each second, unless the loop of one of the `devices` stands still."""

    def __init__(self, devices: Sequence[str]) -> None:
        self._socket_address = os.environ.get("NOTIFY_SOCKET")
        self._health_file = os.environ.get("MIEN_HEALTH_FILE")
        self._devices = devices
        self._reports: dict[str, _Report] = {}
        self._fed_at_s = -math.inf
        self._lock = threading.Lock()

    def sinks_for(self, device: str, broker_fault: Callable[[], str | None]) -> list[Sink]:
        """Empty if nothing watches over mien."""
        if self._socket_address or self._health_file:
            return [_Pulse(self, device, broker_fault)]
        return []

    def report(self, device: str, condition: Condition) -> None:
        """From any thread."""
        with self._lock:
            now_s = time.monotonic()
            self._reports[device] = _Report(condition, now_s)
            if now_s - self._fed_at_s >= FEED_EVERY_S and self._all_are_alive(now_s):
                self._fed_at_s = now_s
                self._feed()

    def _all_are_alive(self, now_s: float) -> bool:
        recent = [
            each for each in self._reports.values() if now_s - each.at_s < STANDS_STILL_AFTER_S
        ]
        return len(recent) == len(self._devices)

    def _feed(self) -> None:
        conditions = {device: self._reports[device].condition for device in self._devices}
        line = " ".join(str(Condition.of_all(conditions)).split())
        # A sign that is lost is made good by the next.
        with suppress(OSError):
            if self._socket_address:
                _notify(self._socket_address, f"READY=1\nWATCHDOG=1\nSTATUS={line}")
            if self._health_file:
                Path(self._health_file).write_text(f"{line}\n", "utf-8", errors="replace")


class _Pulse(Sink):
    def __init__(
        self, supervisor: Supervisor, device: str, broker_fault: Callable[[], str | None]
    ) -> None:
        self._supervisor = supervisor
        self._device = device
        self._broker_fault = broker_fault

    def on_status(self, status: DeviceStatus) -> None:
        if not status.is_last:
            camera = status.camera_fault or _CAMERA_IN_MODE[status.mode]
            broker = self._broker_fault() or BROKER_WORKS
            self._supervisor.report(self._device, Condition(camera, broker))


def _notify(address: str, message: str) -> None:
    """Speaks sd_notify(3), where a leading @ stands for the zero byte of an abstract socket."""
    if address.startswith("@"):
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, address)

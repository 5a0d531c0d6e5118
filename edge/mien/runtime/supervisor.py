"""Telling systemd that the loop is ready and alive, and how its camera and broker are."""

import math
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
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


class Condition(NamedTuple):
    """The line that `systemctl status` shows. Set-up, updates and the doctor read it back."""

    camera: str
    broker: str

    def __str__(self) -> str:
        return f"camera {self.camera} | broker {self.broker}"

    @classmethod
    def parse(cls, line: str) -> "Condition":
        camera, _, broker = line.removeprefix("camera ").rpartition(" | broker ")
        return cls(camera, broker)

    @property
    def working(self) -> set[str]:
        verdicts = {
            "camera": self.camera in (CAMERA_WORKS, CAMERA_PAUSED),
            "broker": self.broker == BROKER_WORKS,
        }
        return {part for part, works in verdicts.items() if works}


def is_supervised() -> bool:
    """Whether systemd runs mien, and so will start it again if it exits."""
    return bool(os.environ.get("NOTIFY_SOCKET"))


class Supervisor(Sink):
    """Speaks sd_notify(3). It is a sink, so the watchdog goes unfed when the loop stands still."""

    def __init__(self, broker_fault: Callable[[], str | None]) -> None:
        address = os.environ["NOTIFY_SOCKET"]
        # A leading @ stands for the zero byte of an abstract socket.
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._broker_fault = broker_fault
        self._fed_at_s = -math.inf

    def on_status(self, status: DeviceStatus) -> None:
        now_s = time.monotonic()
        if status.is_last or now_s - self._fed_at_s < FEED_EVERY_S:
            return
        self._fed_at_s = now_s
        condition = Condition(
            camera=status.camera_fault or _CAMERA_IN_MODE[status.mode],
            broker=self._broker_fault() or BROKER_WORKS,
        )
        one_line = " ".join(str(condition).split())
        self._send(f"READY=1\nWATCHDOG=1\nSTATUS={one_line}")

    def _send(self, message: str) -> None:
        # A message that is lost is made good by the next.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)

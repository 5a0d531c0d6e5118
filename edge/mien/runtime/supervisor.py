"""Telling systemd that the loop is ready and alive, and how its camera and broker are."""

import math
import os
import socket
import time
from contextlib import suppress
from typing import NamedTuple

CAMERA_WORKS, CAMERA_PAUSED, BROKER_WORKS = "gives pictures", "is paused", "is connected"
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


class Supervisor:
    """Speaks sd_notify(3). With no systemd above mien, it does nothing."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._fed_at_s = -math.inf

    @property
    def will_restart(self) -> bool:
        return bool(self._address)

    def alive(self, condition: Condition) -> None:
        """Only the loop may call this: the watchdog is there to notice when it stands still."""
        if self._address and (now_s := time.monotonic()) - self._fed_at_s >= FEED_EVERY_S:
            self._fed_at_s, status = now_s, " ".join(str(condition).split())
            # A message that is lost is made good by the next.
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                message = f"READY=1\nWATCHDOG=1\nSTATUS={status}".encode(errors="replace")
                channel.sendto(message, socket.MSG_DONTWAIT, self._address)

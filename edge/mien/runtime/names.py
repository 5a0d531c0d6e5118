"""What a device is called: in its topics, and as a client of the broker."""

import hashlib
import re
import socket
import uuid
from pathlib import Path

from mien.common.errors import MienError

_MACHINE_ID = Path("/etc/machine-id")
_BOARD_SERIAL = Path("/proc/device-tree/serial-number")
_LONGEST_HOST_NAME = 40


def parse_device_name(name: str) -> str:
    """The name becomes part of topics and of a folder's name, so it may mean nothing in either."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise MienError("a device's name is 1 to 64 letters, digits, _ or -, such as hall-1")
    return name


def default_device_name() -> str:
    """The host's name, and a suffix that tells two fresh boards named raspberrypi apart."""
    host = socket.gethostname().partition(".")[0]
    host = re.sub(r"[^A-Za-z0-9_-]", "-", host)[:_LONGEST_HOST_NAME]
    return f"{host or 'mien'}-{_short_hash(_machine_id())}"


def client_id(device: str, state_dir: Path) -> str:
    """The same after a restart, but not on two boards, which would push each other off a broker."""
    # Cloned cards share a machine id.
    serial = _BOARD_SERIAL.read_bytes() if _BOARD_SERIAL.is_file() else b""
    suffix = _short_hash(f"{_machine_id()} {serial!r} {state_dir.absolute()}")
    return f"mien-{device}-{suffix}"


def _machine_id() -> str:
    machine_id = _MACHINE_ID.read_text().strip() if _MACHINE_ID.is_file() else ""
    return machine_id or str(uuid.getnode())


def _short_hash(text: str) -> str:
    return hashlib.sha256(f"mien {text}".encode(errors="replace")).hexdigest()[:6]

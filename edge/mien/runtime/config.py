"""The settings of `mien run`. docs/configuration.md describes each."""

import hashlib
import re
import socket
import uuid
from pathlib import Path
from typing import Annotated

from pydantic import PlainValidator, ValidationInfo

from mien.analysis.settings import Analysis
from mien.capture.config import CameraConfig
from mien.capture.source import LocalCamera, Source, parse_source
from mien.common.errors import MienError
from mien.common.strict_toml import PathSetting, Section, as_text, as_text_or_digits
from mien.mqtt.config import MqttConfig
from mien.web.config import ServerConfig


def parse_device_name(name: str) -> str:
    """The name becomes part of topics and of a folder's name, so it may mean nothing in either."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise MienError("a device's name is 1 to 64 letters, digits, _ or -, such as hall-1")
    return name


def _machine_id() -> str:
    id_file = Path("/etc/machine-id")
    return (id_file.read_text().strip() if id_file.is_file() else "") or str(uuid.getnode())


def _suffix(text: str) -> str:
    return hashlib.sha256(f"mien {text}".encode(errors="replace")).hexdigest()[:6]


def default_device_name() -> str:
    """The host's name, and a suffix that tells two fresh boards named raspberrypi apart."""
    host = re.sub(r"[^A-Za-z0-9_-]", "-", socket.gethostname().split(".")[0])[:40] or "mien"
    return f"{host}-{_suffix(_machine_id())}"


def client_id(device: str, state_dir: Path) -> str:
    """The same after a restart, but not on two boards, which would push each other off a broker."""
    serial_file = Path("/proc/device-tree/serial-number")  # cloned cards share a machine id
    serial = serial_file.read_bytes() if serial_file.is_file() else b""
    return f"mien-{device}-{_suffix(f'{_machine_id()} {serial!r} {state_dir.absolute()}')}"


def _source(value: object, info: ValidationInfo) -> Source:
    source = parse_source(as_text_or_digits(value))
    return Path(info.context or "") / source if isinstance(source, Path) else source


class Config(Section):
    device: Annotated[str | None, PlainValidator(lambda v: parse_device_name(as_text(v)))] = None
    source: Annotated[Source, PlainValidator(_source)] = LocalCamera("auto")
    bundle: PathSetting | None = None
    state_dir: PathSetting | None = None
    examples: PathSetting | None = None
    camera: CameraConfig = CameraConfig()
    analysis: Analysis = Analysis()
    mqtt: MqttConfig = MqttConfig()
    view: ServerConfig = ServerConfig()
    metrics: ServerConfig = ServerConfig()

"""The settings of `mien run`. docs/configuration.md describes each."""

import hashlib
import re
import socket
import uuid
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo

from mien.analysis.settings import Analysis
from mien.capture.source import LocalCamera, Source, parse_source
from mien.common.address import LOOPBACK_NAMES, Address, Listener, parse_broker, parse_listener
from mien.common.errors import MienError
from mien.common.strict_toml import PathSetting, Section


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


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("want text in quotes")
    return value


def _source(value: object, info: ValidationInfo) -> Source:
    source = parse_source(str(value) if type(value) is int else _text(value))
    return Path(info.context or "") / source if isinstance(source, Path) else source


class CameraConfig(Section):
    width: int = Field(default=640, ge=64, le=4096)
    height: int = Field(default=360, ge=64, le=4096)
    fps: float = Field(default=15.0, ge=1, le=120)
    rotate: Literal[0, 90, 180, 270] = 0
    flip: Annotated[
        Literal["none", "horizontal", "vertical"],
        BeforeValidator(lambda v: v.strip().lower() if isinstance(v, str) else v),
    ] = "none"


class MqttConfig(Section):
    broker: Annotated[Address | None, PlainValidator(lambda v: parse_broker(_text(v)))] = None
    username: str | None = Field(default=None, repr=False)
    password: str | None = Field(default=None, repr=False)
    ca_file: PathSetting | None = None
    cert_file: PathSetting | None = None
    key_file: PathSetting | None = None
    state_interval_s: float = Field(default=1.0, ge=0.05, le=3600)
    health_interval_s: float = Field(default=10.0, ge=0.5, le=3600)
    home_assistant: bool = True


def _listener(value: object) -> Listener:
    return parse_listener(str(value) if type(value) is int else _text(value))


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]{16,256}", text):
        raise ValueError("want 16 or more ASCII letters, digits or signs, with no space")
    return text


class ServerConfig(Section):
    """With no `address`, nothing is served."""

    address: Annotated[Listener | None, PlainValidator(_listener)] = None
    token: Annotated[str, AfterValidator(_token)] | None = Field(default=None, repr=False)

    @property
    def lacks_token(self) -> bool:
        return bool(self.address and self.address.host not in LOOPBACK_NAMES and not self.token)


class Config(Section):
    device: Annotated[str | None, PlainValidator(lambda v: parse_device_name(_text(v)))] = None
    source: Annotated[Source, PlainValidator(_source)] = LocalCamera("auto")
    bundle: PathSetting | None = None
    state_dir: PathSetting | None = None
    examples: PathSetting | None = None
    camera: CameraConfig = CameraConfig()
    analysis: Analysis = Analysis()
    mqtt: MqttConfig = MqttConfig()
    view: ServerConfig = ServerConfig()
    metrics: ServerConfig = ServerConfig()

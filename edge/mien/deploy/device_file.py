"""The one file that describes a device: mien's settings, with Wi-Fi and an SSH key."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import AfterValidator, Field, model_validator

from mien.common.errors import MienError
from mien.common.limits import MAX_CERTIFICATE_BYTES
from mien.common.strict_toml import Section, read_toml
from mien.mqtt.link import Link
from mien.runtime.config import Config

# Under [mqtt], the keys that name a file, and that file's name once it travels with the settings.
CERTIFICATES = {"ca_file": "mien-ca.pem", "cert_file": "mien-cert.pem", "key_file": "mien-key.pem"}


def _network_name(name: str) -> str:
    if not 1 <= len(name.encode()) <= 32:
        raise ValueError("a network's name is 1 to 32 bytes long")
    return name


def _passphrase(text: str) -> str:
    is_key = re.fullmatch(r"[0-9a-fA-F]{64}", text)
    if re.search(r"[\0-\x1f\x7f]", text):
        raise ValueError("holds a control character; for a backslash, use single quotes")
    if text and not (is_key or 8 <= len(text.encode()) <= 63):
        raise ValueError('want 8 to 63 characters, or "" for an open network')
    return text


def _country(text: str) -> str:
    code = text.strip().upper()
    if not re.fullmatch("[A-Z]{2}", code):
        raise ValueError("want the two letters of the board's country, such as DE, GB or US")
    return "GB" if code == "UK" else code


def _public_key(line: str) -> str:
    """Less its comment. A key that was pasted in part would lock the owner out."""
    kind, encoded, *_ = [*line.split(), "", ""]
    try:
        rest = base64.b64decode(encoded, validate=True)
    except ValueError:
        rest = b""
    fields = []
    while len(rest) >= 4 + (length := int.from_bytes(rest[:4], "big")):
        fields.append(rest[4 : 4 + length])
        rest = rest[4 + length :]
    if rest or len(fields) < 2 or fields[0] != kind.encode():
        raise ValueError("want the whole line of a public key, as in ~/.ssh/id_ed25519.pub")
    return f"{kind} {encoded}"


def _public_keys(text: str) -> str:
    return "\n".join(map(_public_key, re.split(r"\s*\n\s*", text.strip())))


class Wifi(Section):
    name: Annotated[str, AfterValidator(_network_name)]
    password: Annotated[str, AfterValidator(_passphrase)] = Field(repr=False)
    country: Annotated[str, AfterValidator(_country)]
    hidden: bool = False


class Ssh(Section):
    key: Annotated[str, AfterValidator(_public_keys)]


class DeviceSettings(Config):
    wifi: Wifi | None = None
    ssh: Ssh | None = None

    @model_validator(mode="after")
    def _suits_a_service(self) -> "DeviceSettings":
        if self.mqtt.broker is None:
            raise ValueError('mqtt.broker: missing; add broker = "mqtt://HOST" under [mqtt]')
        if isinstance(self.source, Path):
            raise ValueError("source: want auto, picamera:0, csi:0, usb:0 or an rtsp:// address")
        for key in ("state_dir", "examples"):
            if getattr(self, key):
                raise ValueError(f"{key}: the service has its own; remove this key")
        if self.view.lacks_token:
            raise ValueError("view.token: missing; others can reach that address, so set one")
        return self


@dataclass(frozen=True, repr=False)
class DeviceFile:
    """`table` is the file as it was written, and `certificates` holds the content of each."""

    settings: DeviceSettings
    table: dict[str, Any]
    certificates: dict[str, bytes]

    def as_files(self, name: str, without: set[str]) -> dict[str, bytes]:
        """The certificates, and then the settings under `name`, to be put into one folder."""
        table = {key: value for key, value in self.table.items() if key not in without}
        table["mqtt"] = table["mqtt"] | {key: CERTIFICATES[key] for key in self.certificates}
        files = {CERTIFICATES[key]: content for key, content in self.certificates.items()}
        return files | {name: tomli_w.dumps(table).encode()}


def read_device_file(path: Path, installed: Mapping[str, Path] | None = None) -> DeviceFile:
    """A certificate that is not where the file says is taken from `installed`, by its key."""
    table: dict[str, Any] = {}

    def keep(read: dict[str, Any]) -> dict[str, Any]:
        table.update(read)
        return read

    settings = read_toml(path, DeviceSettings, keep)
    paths = {
        key: named if named.exists() else (installed or {}).get(key, named)
        for key in CERTIFICATES
        if (named := getattr(settings.mqtt, key))
    }
    try:
        for key, found in paths.items():
            if not found.is_file() or found.stat().st_size > MAX_CERTIFICATE_BYTES:
                raise MienError(f"mqtt.{key}: there is no PEM file of up to 1 MB at {found}")
        Link(settings.mqtt.model_copy(update=paths), "check")
    except MienError as error:
        raise MienError(f"{path}: {error}") from error
    return DeviceFile(settings, table, {key: found.read_bytes() for key, found in paths.items()})

"""The one file that describes a device: mien's settings, with Wi-Fi and an SSH key."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from mien.capture.source import CAMERA_EXAMPLES, URL_EXAMPLES
from mien.common.errors import MienError
from mien.common.limits import MAX_CERTIFICATE_BYTES
from mien.common.strict_toml import Section, read_toml, to_toml
from mien.mqtt.connection import Connector
from mien.runtime.config import Config

# Under [mqtt], the keys that name a file, and that file's name once it travels with the settings.
CERTIFICATES = {"ca_file": "mien-ca.pem", "cert_file": "mien-cert.pem", "key_file": "mien-key.pem"}
_LENGTH_BYTES = 4  # each field of an SSH key begins with its length


def _network_name(name: str) -> str:
    _refuse_control_characters(name)
    if not 1 <= len(name.encode()) <= 32:
        raise ValueError("a network's name is 1 to 32 bytes long")
    return name


def _passphrase(text: str) -> str:
    _refuse_control_characters(text)
    is_open_network = text == ""
    is_raw_key = re.fullmatch(r"[0-9a-fA-F]{64}", text)
    if not (is_open_network or is_raw_key or 8 <= len(text.encode()) <= 63):
        raise ValueError('want 8 to 63 characters, or "" for an open network')
    return text


def _refuse_control_characters(text: str) -> None:
    """In double quotes, TOML reads a backslash and the letter after it as one of these."""
    if re.search(r"[\0-\x1f\x7f]", text):
        raise ValueError("holds a control character; for a backslash, use single quotes")


def _country(text: str) -> str:
    code = text.strip().upper()
    if not re.fullmatch("[A-Z]{2}", code):
        raise ValueError("want the two letters of the board's country, such as DE, GB or US")
    return "GB" if code == "UK" else code


def _key_fields(encoded: str) -> list[bytes]:
    """The fields of an SSH key, as RFC 4253 lays them out. Empty unless all are whole."""
    try:
        rest = base64.b64decode(encoded, validate=True)
    except ValueError:
        return []
    fields = []
    while rest:
        end = _LENGTH_BYTES + int.from_bytes(rest[:_LENGTH_BYTES], "big")
        if end > len(rest):
            return []
        fields.append(rest[_LENGTH_BYTES:end])
        rest = rest[end:]
    return fields


def _public_key(line: str) -> str:
    """The key without its comment. One that was pasted in part would lock the owner out."""
    words = line.split()
    fields = _key_fields(words[1]) if len(words) >= 2 else []
    if len(fields) < 2 or fields[0] != words[0].encode():
        raise ValueError("want the whole line of a public key, as in ~/.ssh/id_ed25519.pub")
    return " ".join(words[:2])


def _public_keys(text: str) -> str:
    lines = re.split(r"\s*\n\s*", text.strip())
    return "\n".join(_public_key(line) for line in lines)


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
        if any(isinstance(device.source, Path) for device in self.devices()):
            raise ValueError(f"source: want {CAMERA_EXAMPLES} or {URL_EXAMPLES}")
        for key in ("state_dir", "examples"):
            if getattr(self, key):
                raise ValueError(f"{key}: the service has its own; remove this key")
        if self.view.lacks_token:
            raise ValueError("view.token: missing; others can reach that address, so set one")
        return self

    @property
    def certificate_paths(self) -> dict[str, Path]:
        """Those that the file names, by their keys."""
        paths = {key: getattr(self.mqtt, key) for key in CERTIFICATES}
        return {key: path for key, path in paths.items() if path}


@dataclass(frozen=True, repr=False)
class DeviceFile:
    """`table` is the file as it was written, and `certificates` holds the content of each."""

    settings: DeviceSettings
    table: dict[str, Any]
    certificates: dict[str, bytes]

    def as_files(self, name: str, *, without: set[str]) -> dict[str, bytes]:
        """The certificates, and then the settings under `name`, to be put into one folder."""
        table = {key: value for key, value in self.table.items() if key not in without}
        table["mqtt"] = table["mqtt"] | {key: CERTIFICATES[key] for key in self.certificates}
        files = {CERTIFICATES[key]: content for key, content in self.certificates.items()}
        files[name] = to_toml(table).encode()
        return files


def read_device_file(path: Path, installed_in: Path | None = None) -> DeviceFile:
    """A certificate that is not where the file says is taken from the folder `installed_in`."""
    table: dict[str, Any] = {}

    def keep_table(as_written: dict[str, Any]) -> dict[str, Any]:
        table.update(as_written)
        return as_written

    settings = read_toml(path, DeviceSettings, keep_table)
    certificate_paths = {
        key: _find_certificate(key, named, installed_in)
        for key, named in settings.certificate_paths.items()
    }
    try:
        _check_mqtt(settings, certificate_paths)
    except MienError as error:
        raise MienError(f"{path}: {error}") from error
    certificates = {key: found.read_bytes() for key, found in certificate_paths.items()}
    return DeviceFile(settings, table, certificates)


def _find_certificate(key: str, named: Path, installed_in: Path | None) -> Path:
    if named.exists() or installed_in is None:
        return named
    installed = installed_in / CERTIFICATES[key]
    return installed if installed.exists() else named


def _check_mqtt(settings: DeviceSettings, certificate_paths: Mapping[str, Path]) -> None:
    for key, path in certificate_paths.items():
        if not path.is_file() or path.stat().st_size > MAX_CERTIFICATE_BYTES:
            raise MienError(f"mqtt.{key}: there is no PEM file of up to 1 MB at {path}")
    # This loads the certificates and checks the login, but does not connect.
    Connector(settings.mqtt.model_copy(update=certificate_paths))

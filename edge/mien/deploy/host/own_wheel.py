"""Packing the mien that is running into a wheel. Its source tree may not be at hand to build."""

import base64
import hashlib
import io
import stat
import zipfile
from collections.abc import Mapping
from email import message_from_bytes
from importlib.metadata import distribution
from pathlib import Path

import mien
from mien.deploy.layout import firmware_bytes, firmware_folder

# In a wheel, this folder's name has the version in it too.
INFO = "mien.dist-info/"
METADATA = f"{INFO}METADATA"
_PACKAGE = Path(mien.__file__).parent
# By kind, so that a filled-in device file in a checkout's firmware_config/ stays behind.
_FIRMWARE_PATTERNS = ("*.service", "*.sh", "*.example.toml")
_INFO_FILES = ("METADATA", "WHEEL", "entry_points.txt")
_ZIP_MADE_ON_UNIX = 3


def package_files() -> dict[str, bytes]:
    """The content of each of mien's files, by its path in a wheel, however mien was installed."""
    files = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in _PACKAGE.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    for pattern in _FIRMWARE_PATTERNS:
        for path in firmware_folder().glob(pattern):
            files[f"mien/deploy/firmware_config/{path.name}"] = firmware_bytes(path.name)
    return dict(sorted(files.items())) | _info_files()


def _info_files() -> dict[str, bytes]:
    installed = distribution("mien")
    licences = [f"licenses/{name}" for name in installed.metadata.get_all("License-File", [])]
    names = [*_INFO_FILES, *licences]
    return {f"{INFO}{name}": (installed.read_text(name) or "").encode() for name in names}


def version_of(files: Mapping[str, bytes]) -> str:
    return str(message_from_bytes(files[METADATA])["Version"])


def own_wheel(files: Mapping[str, bytes]) -> tuple[str, bytes]:
    """The name and the content of a wheel that holds the package's `files`."""
    stem = f"mien-{version_of(files)}"
    info_folder = f"{stem}.dist-info/"
    members = {name.replace(INFO, info_folder): content for name, content in files.items()}
    record = "".join(_record_line(name, content) for name, content in members.items())
    members[f"{info_folder}RECORD"] = f"{record}{info_folder}RECORD,,\n".encode()
    return f"{stem}-py3-none-any.whl", zipped(members)


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}\n"


def zipped(members: Mapping[str, bytes]) -> bytes:
    """The same members give the same bytes, on any host and at any time."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = _ZIP_MADE_ON_UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content)
    return buffer.getvalue()

"""What the name of a source means: a camera on this machine, a network camera or a file."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mien.common.address import Address, parse_camera_url
from mien.common.errors import MienError

SAMPLE_CLIP = Path(__file__).parents[1] / "data" / "sample.mp4"
CameraKind = Literal["picamera", "csi", "usb"]

_KINDS_BY_PREFIX: dict[str, CameraKind] = {"picamera:": "picamera", "csi:": "csi", "usb:": "usb"}
# For help and errors: "auto, picamera:0, …".
CAMERA_EXAMPLES = ", ".join(["auto", *(f"{prefix}0" for prefix in _KINDS_BY_PREFIX)])
URL_EXAMPLES = "an rtsp:// or http:// address"
_OTHER_USB_PREFIXES = ("/dev/video", "")
_PREFIX_AND_INDEX = re.compile(r"(?P<prefix>[^0-9]*)(?P<index>[0-9]{1,3})")
_ADDRESS_START = re.compile(
    r"""\s*(
        rtsps?: | https?:                                   # with any number of slashes
        | \w+://
        | [^/:]+:[^/]*@                                     # a login, with the scheme left out
        | \d+(\.\d+){3}(:\d+)?/ | [a-z][\w.-]+:\d+/         # a host, as a browser shows it
    )""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class LocalCamera:
    kind: CameraKind | Literal["auto"]
    index: int = 0

    def __str__(self) -> str:
        return "auto" if self.kind == "auto" else f"{self.kind}:{self.index}"


@dataclass(frozen=True)
class NetworkCamera:
    """`url` may hold a password. `address` is safe to show."""

    address: Address
    url: str = field(repr=False)

    @property
    def is_http(self) -> bool:
        return self.address.scheme in ("http", "https")

    def __str__(self) -> str:
        return str(self.address)


LiveSource = LocalCamera | NetworkCamera
Source = LiveSource | Path


def is_address(text: str) -> bool:
    """Also one whose scheme was left out, so that its password is not repeated as a file's name."""
    return bool(_ADDRESS_START.match(text)) and not os.path.exists(text)


def parse_source(text: str) -> Source:
    name = text.strip().lower()
    camera = _local_camera(name)
    if camera:
        return camera
    if is_address(text):
        return _network_camera(text)
    is_misspelt_camera = name.startswith(tuple(_KINDS_BY_PREFIX))
    if not name or "\0" in name or is_misspelt_camera:
        raise MienError(f"want {CAMERA_EXAMPLES}, {URL_EXAMPLES}, or a file")
    return Path(os.path.expanduser(text))


def _local_camera(name: str) -> LocalCamera | None:
    if name == "auto":
        return LocalCamera("auto")
    match = _PREFIX_AND_INDEX.fullmatch(name)
    if match is None:
        return None
    if match["prefix"] in _KINDS_BY_PREFIX:
        return LocalCamera(_KINDS_BY_PREFIX[match["prefix"]], int(match["index"]))
    if match["prefix"] in _OTHER_USB_PREFIXES:
        return LocalCamera("usb", int(match["index"]))
    return None


def _network_camera(text: str) -> NetworkCamera:
    address = parse_camera_url(text)
    # FFmpeg wants the scheme in lower case.
    after_scheme = text.strip()[len(address.scheme) :]
    return NetworkCamera(address, address.scheme + after_scheme)

"""What a source's name means."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mien.common.address import Address, parse_rtsp
from mien.common.errors import MienError

SAMPLE_CLIP = Path(__file__).parents[1] / "data" / "sample.mp4"
CameraKind = Literal["picamera", "csi", "usb"]
_PREFIXES: dict[str, CameraKind] = {"picamera:": "picamera", "csi:": "csi", "usb:": "usb"}


@dataclass(frozen=True)
class LocalCamera:
    kind: CameraKind | Literal["auto"]
    index: int = 0

    def __str__(self) -> str:
        return "auto" if self.kind == "auto" else f"{self.kind}:{self.index}"


@dataclass(frozen=True)
class RtspStream:
    address: Address
    url: str = field(repr=False)

    def __str__(self) -> str:
        return str(self.address)


LiveSource = LocalCamera | RtspStream
Source = LiveSource | Path


def is_address(text: str) -> bool:
    """Also one whose scheme was left out, so that its password is not repeated as a file's name."""
    looks_so = re.match(r"\s*(rtsps?:|\w+://|[^/:]+:[^/]*@)", text, re.IGNORECASE)
    return bool(looks_so) and not os.path.exists(text)


def parse_source(text: str) -> Source:
    name = text.strip().lower()
    if name == "auto":
        return LocalCamera("auto")
    if match := re.fullmatch(r"(picamera:|csi:|usb:|/dev/video|)([0-9]{1,3})", name):
        return LocalCamera(_PREFIXES.get(match[1], "usb"), int(match[2]))
    if is_address(text):
        address = parse_rtsp(text)
        # FFmpeg wants the scheme in lower case.
        return RtspStream(address, address.scheme + text.strip()[len(address.scheme) :])
    if not name or "\0" in name or name.startswith(tuple(_PREFIXES)):
        raise MienError("want auto, picamera:0, csi:0, usb:0, an rtsp:// address or a file")
    return Path(os.path.expanduser(text))

"""Writing an image to a card, and reading it back. Linux only."""

import hashlib
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from mien.common.errors import MienError
from mien.deploy.host.image import CHUNK_BYTES, SECTOR_BYTES, partitions
from mien.deploy.programs import run

log = logging.getLogger(__name__)
Disk = dict[str, Any]
_COLUMNS = "NAME,TYPE,SIZE,RO,RM,HOTPLUG,TRAN,MODEL,LABEL,MOUNTPOINT,PARTTYPE"
_EFI_PARTITION = {"c12a7328-f81f-11d2-ba4b-00a0c93ec93b", "0xef"}


def _parts(disk: Disk) -> Iterator[Disk]:
    yield disk
    for child in disk.get("children", []):
        yield from _parts(child)


def refusal(disk: Disk, image_bytes: int) -> str | None:
    """Why a disk, as lsblk describes it, must not be written."""
    if disk["type"] not in ("disk", "loop"):
        return "is not a whole card; name one such as /dev/sdb or /dev/mmcblk0"
    for part in _parts(disk):
        if part["mountpoint"]:
            return f"is mounted at {part['mountpoint']}; if it is the card, unmount {part['name']}"
    plugged = disk["rm"] or disk["hotplug"] or disk["tran"] in ("usb", "mmc")
    if not (plugged or disk["type"] == "loop" or "mmcblk" in disk["name"]) or any(
        part["parttype"] in _EFI_PARTITION for part in _parts(disk)
    ):
        return "is built in or starts a computer, so it may be a system disk; name the card"
    if disk["ro"]:
        return "is read-only; slide the card's lock back"
    if disk["size"] < image_bytes:
        return f"holds {disk['size'] / 1e9:.1f} GB, and the image needs {image_bytes / 1e9:.1f}"
    return None


def _describe(disk: Disk) -> str:
    labels = ", ".join(part["label"] for part in _parts(disk) if part["label"])
    model = (disk["model"] or "no model").strip()
    return f"{disk['name']}: {model}, {disk['size'] / 1e9:.1f} GB, holding {labels or 'no label'}"


def _sha256(file: BinaryIO, size_bytes: int, copy_to: BinaryIO | None = None) -> bytes:
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(min(CHUNK_BYTES, size_bytes - file.tell())):
        digest.update(chunk)
        if copy_to:
            copy_to.write(chunk)
    return digest.digest()


def flash(image: Path, device: Path, ask: Callable[[str], str]) -> None:
    if sys.platform != "linux":
        raise MienError("only Linux can do this; in Raspberry Pi Imager, choose Use custom")
    if not image.is_file():
        raise MienError(f"{image}: no such file; run `make image` first")
    if not device.is_block_device():
        raise MienError(f"{device}: not a disk; find the card with `lsblk`")
    size_bytes, device = image.stat().st_size, device.resolve()
    (disk,) = json.loads(run("lsblk", "-Jbp", "-o", _COLUMNS, device))["blockdevices"]
    if reason := refusal(disk, size_bytes):
        raise MienError(f"{device} {reason}")
    if not os.access(device, os.W_OK):
        raise MienError(f"{device}: you may not write to it; use sudo")
    with image.open("rb") as source:
        if not partitions(source.read(SECTOR_BYTES)):
            raise MienError(f"{image}: not an unpacked image; want one from `make image`")
        # With O_EXCL the kernel refuses a disk in any use, and lets nothing mount it meanwhile.
        with open(os.open(device, os.O_RDWR | os.O_EXCL), "r+b") as card:
            answer = ask(f"{_describe(disk)}\nAll of it will be erased. To go on, type {device}: ")
            if answer.strip() not in (str(device), device.name):
                raise MienError("nothing was written")
            log.info("writing %.1f GB", size_bytes / 1e9)
            written = _sha256(source, size_bytes, copy_to=card)
            card.flush()
            os.fsync(card.fileno())
            log.info("reading it back")
            os.posix_fadvise(card.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # not from the cache
            if _sha256(card, size_bytes) != written:
                raise MienError(f"{device} does not hold what was written; use another card")

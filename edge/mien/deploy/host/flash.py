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

# A disk or a partition as lsblk describes it, with these columns in lower case as its keys.
Disk = dict[str, Any]
_COLUMNS = "NAME,TYPE,SIZE,RO,RM,HOTPLUG,TRAN,MODEL,LABEL,MOUNTPOINT,PARTTYPE"
_EFI_PARTITION_TYPES = {"c12a7328-f81f-11d2-ba4b-00a0c93ec93b", "0xef"}


def flash(image: Path, device: Path, ask: Callable[[str], str]) -> None:
    """`ask` puts a question to the user. Nothing is written unless they name the device."""
    if sys.platform != "linux":
        raise MienError("only Linux can do this; in Raspberry Pi Imager, choose Use custom")
    if not image.is_file():
        raise MienError(f"{image}: no such file; run `make image` first")
    if not device.is_block_device():
        raise MienError(f"{device}: not a disk; find the card with `lsblk`")
    device = device.resolve()
    size_bytes = image.stat().st_size
    disk = _writable_disk(device, size_bytes)
    with image.open("rb") as source:
        if not partitions(source.read(SECTOR_BYTES)):
            raise MienError(f"{image}: not an unpacked image; want one from `make image`")
        # With O_EXCL the kernel refuses a disk in any use, and lets nothing mount it meanwhile.
        with open(os.open(device, os.O_RDWR | os.O_EXCL), "r+b") as card:
            answer = ask(f"{_describe(disk)}\nAll of it will be erased. To go on, type {device}: ")
            if answer.strip() not in (str(device), device.name):
                raise MienError("nothing was written")
            log.info("writing %.1f GB", size_bytes / 1e9)
            written_sha256 = _write(source, card, size_bytes)
            log.info("reading it back")
            if _read_back(card, size_bytes) != written_sha256:
                raise MienError(f"{device} does not hold what was written; use another card")


def _writable_disk(device: Path, image_bytes: int) -> Disk:
    listing = run("lsblk", "--json", "--bytes", "--paths", "--output", _COLUMNS, device)
    disk: Disk = json.loads(listing)["blockdevices"][0]
    if reason := refusal(disk, image_bytes):
        raise MienError(f"{device} {reason}")
    if not os.access(device, os.W_OK):
        raise MienError(f"{device}: you may not write to it; use sudo")
    return disk


def refusal(disk: Disk, image_bytes: int) -> str | None:
    """Why the disk must not be written, or None if it may."""
    if disk["type"] not in ("disk", "loop"):
        return "is not a whole card; name one such as /dev/sdb or /dev/mmcblk0"
    for part in _with_its_parts(disk):
        if part["mountpoint"]:
            return f"is mounted at {part['mountpoint']}; if it is the card, unmount {part['name']}"
    if _starts_a_computer(disk) or not _is_removable(disk):
        return "is built in or starts a computer, so it may be a system disk; name the card"
    if disk["ro"]:
        return "is read-only; slide the card's lock back"
    if disk["size"] < image_bytes:
        return f"holds {disk['size'] / 1e9:.1f} GB, and the image needs {image_bytes / 1e9:.1f}"
    return None


def _with_its_parts(disk: Disk) -> Iterator[Disk]:
    yield disk
    for child in disk.get("children", []):
        yield from _with_its_parts(child)


def _starts_a_computer(disk: Disk) -> bool:
    return any(part["parttype"] in _EFI_PARTITION_TYPES for part in _with_its_parts(disk))


def _is_removable(disk: Disk) -> bool:
    says_so = disk["rm"] or disk["hotplug"]
    is_in_a_reader = disk["tran"] in ("usb", "mmc") or "mmcblk" in disk["name"]
    is_a_file = disk["type"] == "loop"
    return bool(says_so or is_in_a_reader or is_a_file)


def _describe(disk: Disk) -> str:
    labels = ", ".join(part["label"] for part in _with_its_parts(disk) if part["label"])
    model = (disk["model"] or "no model").strip()
    return f"{disk['name']}: {model}, {disk['size'] / 1e9:.1f} GB, holding {labels or 'no label'}"


def _chunks(file: BinaryIO, size_bytes: int) -> Iterator[bytes]:
    file.seek(0)
    while chunk := file.read(min(CHUNK_BYTES, size_bytes - file.tell())):
        yield chunk


def _write(source: BinaryIO, card: BinaryIO, size_bytes: int) -> bytes:
    """Returns the SHA-256 of what it wrote."""
    digest = hashlib.sha256()
    for chunk in _chunks(source, size_bytes):
        digest.update(chunk)
        card.write(chunk)
    card.flush()
    os.fsync(card.fileno())
    return digest.digest()


def _read_back(card: BinaryIO, size_bytes: int) -> bytes:
    """Returns the SHA-256 of what is on the card itself, and not in the kernel's cache."""
    os.posix_fadvise(card.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    digest = hashlib.sha256()
    for chunk in _chunks(card, size_bytes):
        digest.update(chunk)
    return digest.digest()

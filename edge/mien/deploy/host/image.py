"""Provisioning an image file, with mtools, so that it needs neither root nor a loop device."""

import gzip
import logging
import lzma
import os
import shutil
import struct
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, BinaryIO, cast

from mien.common.errors import MienError
from mien.common.files import PRIVATE
from mien.common.limits import MAX_OS_IMAGE_BYTES
from mien.deploy.device_file import read_device_file
from mien.deploy.host.provision import provision
from mien.deploy.programs import run

log = logging.getLogger(__name__)

SECTOR_BYTES = 512
CHUNK_BYTES = 1 << 20
# The master boot record ends with four entries and a signature.
_ENTRIES = slice(446, 510)
_ENTRY = struct.Struct("<4xB3xII")  # the partition's type, first sector and count of sectors
_SIGNATURE = b"\x55\xaa"
_FAT_TYPES = {0x06, 0x0B, 0x0C, 0x0E}
_DAMAGE = (lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


def build_image(base: Path, target: Path, device_file: Path, kit: Path | None = None) -> None:
    """Writes `target`: the downloaded image `base`, with mien on its boot partition."""
    read_device_file(device_file)  # a slip in it should not wait for minutes of unpacking
    if not shutil.which("mcopy"):
        raise MienError("mtools is needed; install it with apt or brew")
    if not base.is_file():
        raise MienError(f"{base}: no such file; want Raspberry Pi OS Lite's .img.xz, as downloaded")
    if target.exists() and (not target.is_file() or target.samefile(base)):
        raise MienError(f"{target}: name a new file for the image")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".mien-", dir=target.parent) as folder:
        draft = Path(folder, "card.img")
        draft.touch(PRIVATE)  # it will hold the device's secrets
        log.info("unpacking %s", base)
        boot_partition = _unpack(base, draft)
        boot = Path(folder, "bootfs")
        boot.mkdir()
        _mcopy(draft, boot_partition, "::*", boot.name)
        written = provision(boot, device_file, kit)
        _mcopy(draft, boot_partition, *(f"{boot.name}/{path.name}" for path in written), "::")
        draft.replace(target)


def partitions(first_sector: bytes) -> list[range]:
    """The bytes that each takes up. Empty unless the first is FAT, as on a Pi's card."""
    if not first_sector.startswith(_SIGNATURE, _ENTRIES.stop):
        return []
    entries = list(_ENTRY.iter_unpack(first_sector[_ENTRIES]))
    first_type = entries[0][0]
    if first_type not in _FAT_TYPES:
        return []
    return [
        range(first * SECTOR_BYTES, (first + count) * SECTOR_BYTES) for _, first, count in entries
    ]


def _mcopy(image: Path, partition: range, *paths: str) -> None:
    """`::` is the partition. Other paths count from the image's folder, whose name may hold @@."""
    drive = f"{image.name}@@{partition.start}"
    options = ("-n", "-o", "-i", drive)  # -n and -o overwrite without asking
    run("mcopy", *options, *paths, cwd=image.parent, variables={"MTOOLS_SKIP_CHECK": "1"})


def _unpack(base: Path, image: Path) -> range:
    """Returns the bytes of the boot partition."""
    try:
        with base.open("rb") as packed, image.open("wb") as target:
            source = _decompressed(packed)
            first_sector = source.read(SECTOR_BYTES)
            table = partitions(first_sector)
            if not table:
                raise MienError("not an image of Raspberry Pi OS; want its .img.xz file")
            stated_bytes = max(partition.stop for partition in table)
            _check_size(stated_bytes)
            source.seek(0)
            if _copy_sparsely(source, target) < stated_bytes:
                raise EOFError("it ends inside a partition")
    except _DAMAGE as error:
        raise MienError(f"{base}: damaged or cut off ({error}); download it again") from error
    except MienError as error:
        raise MienError(f"{base}: {error}") from error
    return table[0]


def _decompressed(file: BinaryIO) -> IO[bytes]:
    """By its first bytes, since browsers unpack downloads and rename them."""
    start = file.read(6)
    file.seek(0)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(file)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    if start.startswith(b"PK\3\4"):
        archive = zipfile.ZipFile(file)
        return archive.open(max(archive.infolist(), key=lambda entry: entry.file_size))
    return file


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_OS_IMAGE_BYTES:
        raise MienError(f"larger than {MAX_OS_IMAGE_BYTES >> 30} GB unpacked")


def _copy_sparsely(source: IO[bytes], target: BinaryIO) -> int:
    """Leaves runs of zeros as holes, which take no room. Returns the size in bytes."""
    while chunk := source.read(CHUNK_BYTES):
        if chunk == bytes(len(chunk)):
            target.seek(len(chunk), os.SEEK_CUR)
        else:
            target.write(chunk)
        _check_size(target.tell())
    return target.truncate()

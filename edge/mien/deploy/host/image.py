"""Provisioning an image file, with mtools, so that it needs neither root nor a loop device."""

import gzip
import logging
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from mien.common.errors import MienError
from mien.common.limits import MAX_OS_IMAGE_BYTES
from mien.deploy.device_file import read_device_file
from mien.deploy.host.provision import provision
from mien.deploy.programs import run

log = logging.getLogger(__name__)
SECTOR_BYTES, CHUNK_BYTES = 512, 1 << 20
_FAT_TYPES = {0x06, 0x0B, 0x0C, 0x0E}
_DAMAGE = (lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


def partitions(first_sector: bytes) -> list[range]:
    """The bytes that each takes up. Empty unless the first is FAT, as on a Pi's card."""
    if first_sector[510:512] != b"\x55\xaa" or first_sector[450] not in _FAT_TYPES:
        return []
    found = []
    for at in range(446, 510, 16):
        first, count = (
            int.from_bytes(first_sector[at + n : at + n + 4], "little") for n in (8, 12)
        )
        found.append(range(first * SECTOR_BYTES, (first + count) * SECTOR_BYTES))
    return found


def _open_unpacked(base: Path, stack: ExitStack) -> IO[bytes]:
    file = stack.enter_context(base.open("rb"))
    start = file.peek(6)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(file)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    if start.startswith(b"PK\3\4"):
        archive = zipfile.ZipFile(file)
        return archive.open(max(archive.infolist(), key=lambda entry: entry.file_size))
    return file


def _unpack(base: Path, image: Path) -> int:
    """Returns the offset of the boot partition."""
    with ExitStack() as stack:
        source, target = _open_unpacked(base, stack), stack.enter_context(image.open("wb"))
        chunk = source.read(CHUNK_BYTES)
        if not (table := partitions(chunk)):
            raise MienError(f"{base}: not an image of Raspberry Pi OS; want its .img.xz file")
        end = max(partition.stop for partition in table)
        while chunk:
            if max(end, target.tell()) > MAX_OS_IMAGE_BYTES:
                raise MienError(f"{base}: larger than {MAX_OS_IMAGE_BYTES >> 30} GB unpacked")
            if chunk == bytes(len(chunk)):  # left as a hole
                target.seek(len(chunk), os.SEEK_CUR)
            else:
                target.write(chunk)
            chunk = source.read(CHUNK_BYTES)
        if target.truncate() < end:
            raise EOFError("it ends inside a partition")
    return table[0].start


def build_image(base: Path, target: Path, device_file: Path, kit: Path | None = None) -> None:
    read_device_file(device_file)  # a slip in it should not wait for minutes of unpacking
    if not shutil.which("mcopy"):
        raise MienError("mtools is needed; install it with apt or brew")
    if not base.is_file():
        raise MienError(f"{base}: no such file; want Raspberry Pi OS Lite's .img.xz, as downloaded")
    if target.exists() and (not target.is_file() or target.samefile(base)):
        raise MienError(f"{target}: name a new file for the image")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".mien-", dir=target.parent) as folder:
        image, boot = Path(folder, "card.img"), Path(folder, "bootfs")
        image.touch(0o600)  # it will hold the device's secrets
        boot.mkdir()
        log.info("unpacking %s", base)
        try:
            offset = _unpack(base, image)
        except _DAMAGE as error:
            raise MienError(f"{base}: damaged or cut off ({error}); download it again") from error
        mcopy = ("mcopy", "-n", "-o", "-i", f"{image.name}m{offset}")
        options = {"cwd": folder, "env": os.environ | {"MTOOLS_SKIP_CHECK": "1"}}
        run(*mcopy, "::*", boot.name, **options)
        written = provision(boot, device_file, kit)
        run(*mcopy, *(f"{boot.name}/{path.name}" for path in written), "::", **options)
        image.replace(target)

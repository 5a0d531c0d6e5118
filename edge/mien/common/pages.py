"""Letting go of the pages of mapped files that were read once. One that is needed again returns."""

import ctypes
import mmap
import os
import sys
from pathlib import Path
from typing import NamedTuple


class _Mapping(NamedTuple):
    start: int
    end: int
    permissions: bytes
    name: bytes

    @classmethod
    def of(cls, line: bytes) -> "_Mapping":
        addresses, permissions, _offset, _device, _inode, *name = line.split(maxsplit=5)
        start, end = (int(address, 16) for address in addresses.split(b"-"))
        return cls(start, end, permissions, name=b"".join(name))

    @property
    def is_read_only(self) -> bool:
        return self.permissions.startswith(b"r-")

    @property
    def is_code(self) -> bool:
        return b"x" in self.permissions

    def release(self) -> None:
        size = ctypes.c_size_t(self.end - self.start)
        ctypes.CDLL(None).madvise(ctypes.c_void_p(self.start), size, mmap.MADV_DONTNEED)


def release_data_file(path: Path) -> None:
    for mapping in _mappings_by_file().get(os.fsencode(path.resolve()), []):
        if mapping.is_read_only:
            mapping.release()


def release_libraries() -> None:
    """Their symbol tables, and much of their code, serve only the import.

    Call it before any thread starts. A library's other read-only pages must stay, since the loader
    has written to some of them.
    """
    for symbols, *others in _mappings_by_file().values():
        code = [mapping for mapping in others if mapping.is_code]
        for mapping in (symbols, *code):
            if mapping.is_read_only:
                mapping.release()


def _mappings_by_file() -> dict[bytes, list[_Mapping]]:
    """In the order of their addresses."""
    if sys.platform != "linux":
        return {}
    by_file: dict[bytes, list[_Mapping]] = {}
    for mapping in map(_Mapping.of, Path("/proc/self/maps").read_bytes().splitlines()):
        if mapping.name.startswith(b"/"):
            by_file.setdefault(mapping.name, []).append(mapping)
    return by_file

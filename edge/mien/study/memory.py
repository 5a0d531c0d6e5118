"""Keeping a long study's memory as small as a short one's."""

import ctypes
import platform


def release_free_memory() -> None:
    """Each video leaves gaps in glibc's heap, which it keeps unless it is told: 80 MB in 1,000."""
    library, _ = platform.libc_ver()
    if library == "glibc":
        ctypes.CDLL(None).malloc_trim(0)

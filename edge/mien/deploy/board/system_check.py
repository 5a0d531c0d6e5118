"""Whether this system can load a kit's libraries. Standard library only.

pip goes by a wheel's tag, and LiteRT needs more than its tag says. Without this check an old system
would unpack for minutes, and then fail with the loader's words.
"""

import ctypes
import platform
import sys

from mien.common.errors import MienError
from mien.deploy.manifest import OLDEST_GLIBC, OLDEST_LIBSTDCXX

_REMEDY = "use JetPack 6, Raspberry Pi OS Bookworm, Ubuntu 22.04, or a later one"
# A function that came with OLDEST_LIBSTDCXX: std::__glibcxx_assert_fail.
_FUNCTION_OF_THAT_LIBSTDCXX = "_ZSt21__glibcxx_assert_failPKciS0_S0_"


def check_system() -> None:
    if sys.maxsize < 2**32:
        raise MienError("this is a 32-bit system, and mien needs a 64-bit one")
    if _glibc_version() < OLDEST_GLIBC:
        wanted = ".".join(map(str, OLDEST_GLIBC))
        raise MienError(f"mien needs glibc {wanted} or later, which this system lacks; {_REMEDY}")
    if not _has_recent_libstdcxx():
        raise MienError(
            f"mien needs libstdc++ with {OLDEST_LIBSTDCXX}, which this system lacks; {_REMEDY}"
        )


def _glibc_version() -> tuple[int, ...]:
    """Empty with another C library, such as musl."""
    name, version = platform.libc_ver()
    return tuple(map(int, version.split(".")[:2])) if name == "glibc" else ()


def _has_recent_libstdcxx() -> bool:
    try:
        return hasattr(ctypes.CDLL("libstdc++.so.6"), _FUNCTION_OF_THAT_LIBSTDCXX)
    except OSError:
        return False

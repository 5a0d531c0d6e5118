import ctypes
import platform
import sys

import pytest

from mien.common.errors import MienError
from mien.deploy.board.system_check import check_system

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a kit installs on Linux alone")


def test_a_system_that_runs_litert_and_has_jetpack_6s_glibc_passes(monkeypatch):
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.35"))
    check_system()


@pytest.mark.parametrize("libc", [("glibc", "2.31"), ("glibc", "2.4"), ("musl", "1.2"), ("", "")])
def test_an_older_or_another_c_library_is_named(monkeypatch, libc):
    monkeypatch.setattr(platform, "libc_ver", lambda: libc)
    with pytest.raises(MienError, match=r"needs glibc 2\.35.*use JetPack 6"):
        check_system()


@pytest.mark.parametrize("in_its_place", ["libm.so.6", "libabsent.so"])
def test_an_old_or_missing_libstdcxx_is_named(monkeypatch, in_its_place):
    load = ctypes.CDLL
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.35"))
    monkeypatch.setattr(ctypes, "CDLL", lambda _: load(in_its_place))
    with pytest.raises(MienError, match=r"GLIBCXX_3\.4\.30"):
        check_system()

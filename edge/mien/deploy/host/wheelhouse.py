"""Fetching the libraries that a board needs, as wheels, on any host."""

import shutil
import sys
import zipfile
from collections.abc import Iterable
from email import message_from_string
from importlib.metadata import distribution
from pathlib import Path
from typing import BinaryIO

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from mien.common.errors import MienError
from mien.deploy.manifest import OLDEST_GLIBC
from mien.deploy.programs import run

# apt's picamera2 is compiled against the system's NumPy: Bookworm's on 3.11, Trixie's on 3.13.
NUMPY_BY_PYTHON = {"3.10": "1.26.4", "3.11": "1.24.2", "3.12": "1.26.4", "3.13": "2.2.4"}
# The last that takes NumPy 1. One wheel of it serves all four Pythons.
OPENCV = "4.11.0.86"
# LiteRT's tag claims glibc 2.27, so pip cannot tell which versions a board can load. This one needs
# glibc 2.34 and GLIBCXX_3.4.30. tests/system/test_image.py reads that from the libraries.
LITERT = "2.4.1"
_FIRST_MANYLINUX_GLIBC_MINOR = 17  # the first with aarch64


def download_wheels(python: str, machine: str, folder: Path) -> list[Path]:
    """All that mien depends on, for that version of Python on that processor."""
    wanted = _for_the_board(distribution("mien").requires or [], python, machine)
    # pip judges markers by the host's Python, so it leaves out what only the board's one needs.
    while True:
        wheels = _pip_download(wanted.values(), python, machine, folder)
        requirements = [line for wheel in wheels for line in _requirements_of(wheel)]
        needed = _for_the_board(requirements, python, machine)
        missing = needed.keys() - {parse_wheel_filename(wheel.name)[0] for wheel in wheels}
        if not missing:
            return wheels
        wanted |= {name: needed[name] for name in missing}


def _for_the_board(lines: Iterable[str], python: str, machine: str) -> dict[str, str]:
    """Those of the requirements that hold on the board, by name, without their markers."""
    board = {
        "python_version": python,
        "python_full_version": f"{python}.0",
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": machine,
        "extra": "",
    }
    needed: dict[str, str] = {}
    for line in lines:
        requirement = Requirement(line)
        if requirement.marker is None or requirement.marker.evaluate(board):
            requirement.marker = None
            needed[canonicalize_name(requirement.name)] = str(requirement)
    return needed


def metadata_of(wheel: Path | BinaryIO) -> str:
    with zipfile.ZipFile(wheel) as archive:
        found = [name for name in archive.namelist() if name.endswith(".dist-info/METADATA")]
        own_metadata = min(found, key=len)  # a wheel may hold those of vendored packages too
        return archive.read(own_metadata).decode(errors="replace")


def _requirements_of(wheel: Path) -> list[str]:
    return message_from_string(metadata_of(wheel)).get_all("Requires-Dist", [])


def _platform_tags(machine: str) -> list[str]:
    """pip does not take a tag to include the older ones, so each is listed."""
    glibc_minors = range(_FIRST_MANYLINUX_GLIBC_MINOR, OLDEST_GLIBC[1] + 1)
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in glibc_minors)]
    return [f"{tag}_{machine}" for tag in tags]


def _pip_download(wanted: Iterable[str], python: str, machine: str, folder: Path) -> list[Path]:
    options = [
        "--quiet",
        "--disable-pip-version-check",
        "--only-binary=:all:",
        "--implementation=cp",
        f"--python-version={python}",
        f"--dest={folder}",
        *(f"--platform={tag}" for tag in _platform_tags(machine)),
    ]
    pinned = [
        f"numpy=={NUMPY_BY_PYTHON[python]}",
        f"opencv-python-headless=={OPENCV}",
        f"ai-edge-litert=={LITERT}",
    ]
    shutil.rmtree(folder, ignore_errors=True)
    try:
        run(sys.executable, "-m", "pip", "download", *options, *pinned, *wanted)
    except MienError as error:
        raise MienError(f"pip cannot fetch the wheels; is the network up? ({error})") from error
    return sorted(folder.glob("*.whl"))

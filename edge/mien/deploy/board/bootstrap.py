"""What a kit does when it is run: put its mien into a venv, and hand over to that one.

It runs from inside the kit's zip on a board that has only Python, so it may import nothing else.
"""

import argparse
import json
import os
import platform
import shutil
import sys
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from mien.common.errors import MienError
from mien.common.limits import MAX_KIT_BYTES
from mien.deploy.board.releases import Releases
from mien.deploy.board.root import in_charge
from mien.deploy.board.uninstall import uninstall
from mien.deploy.layout import (
    HOME,
    KIT_BUNDLE,
    KIT_MANIFEST,
    STRAND_HELP,
    STRAND_OPTION,
    SYSTEM_PYTHON,
)
from mien.deploy.programs import run

ROOM_BYTES = 700 << 20


class Manifest(NamedTuple):
    """`wheels` names the wheels for each version of Python."""

    id: str
    machine: str
    wheels: dict[str, list[str]]


def read_manifest(kit: Path) -> Manifest:
    """Checks every byte of the kit."""
    try:
        with zipfile.ZipFile(kit) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_KIT_BYTES:
                raise MienError(f"larger than {MAX_KIT_BYTES >> 30} GB")
            if damaged := archive.testzip():
                raise MienError(f"{damaged} has a wrong checksum")
            return Manifest(**json.loads(archive.read(KIT_MANIFEST)))
    except OSError as error:
        raise MienError(f"{kit}: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise MienError(f"{kit}: not a kit, or a damaged one ({error}); copy it again") from error


def _make_venv(kit: Path, wheels: list[str], program: Path) -> None:
    if shutil.disk_usage(program).free < ROOM_BYTES:
        raise MienError(f"{HOME} needs {ROOM_BYTES >> 20} MB free; make room")
    print("mien: unpacking; this takes a few minutes on a small board", file=sys.stderr)
    # picamera2 comes from apt, so the venv sees the system's packages. pip comes from the kit.
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", program)
    with zipfile.ZipFile(kit) as archive:
        paths = [Path(archive.extract(f"wheels/{name}", program)) for name in wheels]
        if KIT_BUNDLE in archive.namelist():
            archive.extract(KIT_BUNDLE, program)
    (pip,) = (path for path in paths if path.name.startswith("pip-"))
    options = "--isolated install --no-index --no-deps --no-cache-dir --ignore-installed"
    run(program / "bin/python", pip / "pip", *options.split(), *paths)
    shutil.rmtree(program / "wheels")


def _unpack(kit: Path) -> Path:
    manifest, python = read_manifest(kit), "{}.{}".format(*sys.version_info)
    if not sys.base_prefix.startswith("/usr"):  # the service sees no home folder
        raise MienError(f"run it with the system's Python: sudo {SYSTEM_PYTHON} {kit}")
    if sys.maxsize < 2**32:
        raise MienError("this is a 32-bit system, and mien needs a 64-bit one")
    if platform.machine() != manifest.machine or python not in manifest.wheels:
        raise MienError(
            f"{kit} is for {manifest.machine} with Python {', '.join(manifest.wheels)}; make one"
            f" with `mien kit --machine {platform.machine()} --python {python}`"
        )
    fill = partial(_make_venv, kit, manifest.wheels[python])
    return Releases(HOME).add_program(f"{manifest.id}-py{python}", fill)


def main() -> NoReturn:
    parser = argparse.ArgumentParser(description="Installs or updates mien, with no network.")
    parser.add_argument(
        "device_file", nargs="?", type=os.path.abspath, help="needed the first time"
    )
    parser.add_argument("--uninstall", action="store_true", help="remove mien and its service")
    parser.add_argument(
        "--purge", action="store_true", help="and its settings, alerts and examples"
    )
    parser.add_argument(STRAND_OPTION, action="store_true", help=STRAND_HELP)
    parser.add_argument("--boot", help=argparse.SUPPRESS)
    options = parser.parse_args()
    try:
        with in_charge():
            if options.uninstall or options.purge:
                print(f"mien: {uninstall(options.purge)}", file=sys.stderr)
                sys.exit(0)
            command = str(_unpack(Path(sys.argv[0])) / "bin/mien")
        if options.boot:
            os.execv(command, [command, "setup", options.boot])
        passed_on = [options.device_file, options.strand_examples and STRAND_OPTION]
        os.execv(command, [command, "install", *filter(None, passed_on)])
    except (MienError, OSError) as error:
        sys.exit(f"mien: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

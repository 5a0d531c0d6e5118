"""What a kit does when it is run: put its mien into a venv, and hand over to that one.

It runs from inside the kit's zip on a board that has only Python. So this module, and all that it
imports, may use the standard library alone.
"""

import argparse
import os
import platform
import shutil
import sys
import zipfile
from functools import partial
from pathlib import Path
from typing import NoReturn

from mien.common.errors import MienError
from mien.deploy import layout
from mien.deploy.board.releases import Releases
from mien.deploy.board.root import exclusive_root
from mien.deploy.board.system_check import check_system
from mien.deploy.board.uninstall import uninstall
from mien.deploy.manifest import KIT_BUNDLE, KIT_WHEELS, read_manifest
from mien.deploy.programs import run

ROOM_BYTES = 700 << 20
EXIT_INTERRUPTED = 130
_PIP_INSTALL = "--isolated install --no-index --no-deps --no-cache-dir --ignore-installed"


def main() -> NoReturn:
    options = _parser().parse_args()
    try:
        with exclusive_root():
            if options.uninstall or options.purge:
                print(f"mien: {uninstall(purge=options.purge)}", file=sys.stderr)
                sys.exit(0)
            program = _unpack(Path(sys.argv[0]))
        command = str(program / "bin/mien")
        os.execv(command, [command, *_arguments_to_hand_on(options)])
    except (MienError, OSError) as error:
        sys.exit(f"mien: {error}")
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Installs or updates mien, with no network.")
    parser.add_argument(
        "device_file", nargs="?", type=os.path.abspath, help="needed the first time"
    )
    parser.add_argument("--uninstall", action="store_true", help="remove mien and its service")
    parser.add_argument("--purge", action="store_true", help=layout.PURGE_HELP)
    parser.add_argument(layout.STRAND_OPTION, action="store_true", help=layout.STRAND_HELP)
    parser.add_argument("--boot", help=argparse.SUPPRESS)  # for mien-setup.sh
    return parser


def _arguments_to_hand_on(options: argparse.Namespace) -> list[str]:
    if options.boot:
        return ["setup", options.boot]
    arguments = ["install"]
    if options.device_file:
        arguments.append(options.device_file)
    if options.strand_examples:
        arguments.append(layout.STRAND_OPTION)
    return arguments


def _unpack(kit: Path) -> Path:
    """Returns the folder of the kit's program, which is not in use yet."""
    manifest = read_manifest(kit)
    if not sys.base_prefix.startswith("/usr"):  # the service sees no home folder
        raise MienError(f"run it with the system's Python: sudo {layout.SYSTEM_PYTHON} {kit}")
    check_system()
    machine = platform.machine()
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    if machine != manifest.machine or python not in manifest.wheels:
        raise MienError(
            f"{kit} is for {manifest.machine} with Python {', '.join(manifest.wheels)}; make one"
            f" with `mien kit --machine {machine} --python {python}`"
        )
    fill = partial(_make_venv, kit, manifest.wheels[python])
    return Releases(layout.HOME).add_program(f"{manifest.id}-py{python}", fill)


def _make_venv(kit: Path, wheel_names: list[str], program: Path) -> None:
    if shutil.disk_usage(program).free < ROOM_BYTES:
        raise MienError(f"{layout.HOME} needs {ROOM_BYTES >> 20} MB free; make room")
    print("mien: unpacking; this takes a few minutes on a small board", file=sys.stderr)
    # picamera2 comes from apt, so the venv sees the system's packages.
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", program)
    with zipfile.ZipFile(kit) as archive:
        wheels = [Path(archive.extract(f"{KIT_WHEELS}/{name}", program)) for name in wheel_names]
        if KIT_BUNDLE in archive.namelist():
            archive.extract(KIT_BUNDLE, program)
    # JetPack has no pip, so it runs from inside its own wheel.
    (pip_wheel,) = (wheel for wheel in wheels if wheel.name.startswith("pip-"))
    run(program / "bin/python", pip_wheel / "pip", *_PIP_INSTALL.split(), *wheels)
    shutil.rmtree(program / KIT_WHEELS)

"""`mien update`: a new bundle, a new mien or a new device file."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from mien.cli.options import path
from mien.common.errors import MienError
from mien.deploy.board.root import exclusive_root
from mien.deploy.layout import STRAND_HELP, STRAND_OPTION, SYSTEM_PYTHON
from mien.deploy.manifest import read_manifest


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=path, metavar="FILE", help="a .mien, .pyz or .toml file")
    parser.add_argument(STRAND_OPTION, action="store_true", help=STRAND_HELP)


def main(options: Namespace) -> int:
    file = options.file.absolute()
    kind = file.suffix.lower()
    if kind not in (".mien", ".pyz", ".toml"):
        raise MienError(f"{file}: want a bundle (.mien), a kit (.pyz) or a device file (.toml)")
    if kind == ".pyz":
        _hand_over_to_kit(file, may_strand=options.strand_examples)
    with exclusive_root():
        # This needs Linux, so any other system must be refused first.
        from mien.deploy.board.install import install, install_with_device_file

        if kind == ".mien":
            install(file, may_strand=options.strand_examples)
        else:
            install_with_device_file(file, may_strand=options.strand_examples)
    return 0


def _hand_over_to_kit(kit: Path, *, may_strand: bool) -> NoReturn:
    read_manifest(kit)  # Python's own words for a damaged kit would name no remedy
    flags = [STRAND_OPTION] if may_strand else []
    os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, str(kit), *flags])

"""`mien update`: a new bundle, a new mien or a new device file."""

import os
from argparse import ArgumentParser, Namespace

from mien.cli.install import install_with
from mien.cli.options import path
from mien.common.errors import MienError
from mien.deploy.board.bootstrap import read_manifest
from mien.deploy.layout import STRAND_HELP, STRAND_OPTION, SYSTEM_PYTHON


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=path, metavar="FILE", help="a .mien, .pyz or .toml file")
    parser.add_argument(STRAND_OPTION, action="store_true", help=STRAND_HELP)


def main(options: Namespace) -> int:
    file = options.file.absolute()
    kind = file.suffix.lower()
    if kind == ".pyz":
        read_manifest(file)
        flags = [STRAND_OPTION] if options.strand_examples else []
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, file, *flags])
    elif kind == ".mien":
        install_with(bundle=file, may_strand=options.strand_examples)
    elif kind == ".toml":
        install_with(device_file=file, may_strand=options.strand_examples)
    else:
        raise MienError(f"{file}: want a bundle (.mien), a kit (.pyz) or a device file (.toml)")
    return 0

"""`mien update`: a new bundle, a new mien or a new device file."""

import os
from argparse import Namespace

from mien.cli.install import install_with
from mien.common.errors import MienError
from mien.deploy.board.bootstrap import read_manifest
from mien.deploy.layout import STRAND_OPTION, SYSTEM_PYTHON


def main(options: Namespace) -> int:
    file = options.file.absolute()
    kind, may_strand = file.suffix.lower(), options.strand_examples
    if kind == ".pyz":
        read_manifest(file)
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, file, *[STRAND_OPTION] * may_strand])
    elif kind == ".mien":
        install_with(None, may_strand, bundle=file)
    elif kind == ".toml":
        install_with(file, may_strand)
    else:
        raise MienError(f"{file}: want a bundle (.mien), a kit (.pyz) or a device file (.toml)")
    return 0

"""`mien install`, which a kit calls once it has unpacked this mien."""

from argparse import Namespace
from pathlib import Path

from mien.deploy.board.root import in_charge
from mien.deploy.device_file import read_device_file


def install_with(device_file: Path | None, may_strand: bool, bundle: Path | None = None) -> None:
    with in_charge():
        from mien.deploy.board.install import (  # these need Linux
            configure,
            install,
            running_program,
        )

        running_program()
        if device_file:
            device = read_device_file(device_file)
            configure(device)
            bundle = device.settings.bundle
        install(bundle, may_strand)


def main(options: Namespace) -> int:
    install_with(options.device_file, options.strand_examples)
    return 0

"""`mien install`, which a kit calls once it has unpacked this mien."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mien.cli.options import path
from mien.deploy.board.root import in_charge
from mien.deploy.device_file import read_device_file
from mien.deploy.layout import STRAND_HELP, STRAND_OPTION


def install_with(
    *, device_file: Path | None = None, bundle: Path | None = None, may_strand: bool
) -> None:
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


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("device_file", type=path, nargs="?")
    parser.add_argument(STRAND_OPTION, action="store_true", help=STRAND_HELP)


def main(options: Namespace) -> int:
    install_with(device_file=options.device_file, may_strand=options.strand_examples)
    return 0

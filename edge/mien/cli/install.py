"""`mien install`, which a kit calls once it has unpacked this mien."""

from argparse import ArgumentParser, Namespace

from mien.cli.options import path
from mien.deploy.board.install import install, install_with_device_file
from mien.deploy.board.root import exclusive_root
from mien.deploy.layout import STRAND_HELP, STRAND_OPTION


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("device_file", type=path, nargs="?")
    parser.add_argument(STRAND_OPTION, action="store_true", help=STRAND_HELP)


def main(options: Namespace) -> int:
    with exclusive_root():
        if options.device_file:
            install_with_device_file(options.device_file, may_strand=options.strand_examples)
        else:
            install(None, may_strand=options.strand_examples)
    return 0

"""`mien setup`, which mien-setup.service calls at every boot of a provisioned card."""

from argparse import ArgumentParser, Namespace

from mien.cli.options import path
from mien.deploy.board.setup import set_up


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("boot", type=path)


def main(options: Namespace) -> int:
    return 0 if set_up(options.boot) else 1

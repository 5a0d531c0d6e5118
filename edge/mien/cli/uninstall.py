"""`mien uninstall`: take mien and its service off a device."""

import logging
from argparse import ArgumentParser, Namespace

from mien.deploy.board.root import exclusive_root
from mien.deploy.board.uninstall import uninstall
from mien.deploy.layout import PURGE_HELP

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--purge", action="store_true", help=PURGE_HELP)


def main(options: Namespace) -> int:
    with exclusive_root():
        log.info("%s", uninstall(purge=options.purge))
    return 0

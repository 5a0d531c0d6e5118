"""`mien uninstall`."""

import logging
from argparse import ArgumentParser, Namespace

from mien.deploy.board.root import in_charge
from mien.deploy.board.uninstall import uninstall

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--purge", action="store_true", help="and its settings, alerts and examples"
    )


def main(options: Namespace) -> int:
    with in_charge():
        log.info("%s", uninstall(options.purge))
    return 0

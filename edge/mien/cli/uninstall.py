"""`mien uninstall`."""

import logging
from argparse import Namespace

from mien.deploy.board.root import in_charge
from mien.deploy.board.uninstall import uninstall

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    with in_charge():
        log.info("%s", uninstall(options.purge))
    return 0

"""`mien flash`: an image onto a card."""

import logging
import sys
from argparse import Namespace

from mien.cli.terminal import printable
from mien.deploy.host.flash import flash

log = logging.getLogger(__name__)


def _ask(question: str) -> str:
    print("\n".join(map(printable, question.split("\n"))), end="", flush=True)
    return sys.stdin.readline()


def main(options: Namespace) -> int:
    flash(options.image, options.disk, _ask)
    log.info("the card is written and verified; put it into the board")
    return 0

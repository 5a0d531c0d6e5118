"""`mien flash`: an image onto a card."""

import logging
import sys
from argparse import ArgumentParser, Namespace

from mien.cli.options import path
from mien.common.text import printable
from mien.deploy.host.flash import flash

log = logging.getLogger(__name__)


def _ask(question: str) -> str:
    print("\n".join(map(printable, question.split("\n"))), end="", flush=True)
    return sys.stdin.readline()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=path, metavar="IMAGE")
    parser.add_argument("disk", type=path, metavar="DISK", help="such as /dev/sdb")


def main(options: Namespace) -> int:
    flash(options.image, options.disk, _ask)
    log.info("the card is written and verified; put it into the board")
    return 0

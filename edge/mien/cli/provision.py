"""`mien provision`: mien onto a card that Raspberry Pi Imager has written."""

import logging
from argparse import Namespace

from mien.cli.settings import device_file_from
from mien.deploy.host.provision import provision
from mien.deploy.layout import CARD_STATUS

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    provision(options.boot, device_file_from(options), options.kit)
    log.info("done. Eject the card and start the board; it reports in %s on the card", CARD_STATUS)
    return 0

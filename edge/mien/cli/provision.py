"""`mien provision`: mien onto a card that Raspberry Pi Imager has written."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mien.cli.options import path
from mien.common.errors import MienError
from mien.deploy.host.provision import provision
from mien.deploy.layout import CARD_DEVICE_FILE, CARD_STATUS, firmware_file

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("boot", type=path, metavar="BOOT_FOLDER", help="the card's bootfs")
    add_card_contents(parser)


def add_card_contents(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device-file", type=path, metavar="FILE", help=f"(default: {CARD_DEVICE_FILE})"
    )
    parser.add_argument(
        "--kit", type=path, metavar="FILE", help="from `mien kit`, to do without the network"
    )


def device_file_from(options: Namespace) -> Path:
    file: Path = options.device_file or Path(CARD_DEVICE_FILE)
    if not file.exists():
        example = firmware_file("mien-device.example.toml")
        raise MienError(f"{file}: no such device file; copy {example} there, and fill it in")
    return file


def main(options: Namespace) -> int:
    provision(options.boot, device_file_from(options), options.kit)
    log.info("done. Eject the card and start the board; it reports in %s on the card", CARD_STATUS)
    return 0

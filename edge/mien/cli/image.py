"""`mien image`: a downloaded image of Raspberry Pi OS, with mien added."""

import logging
from argparse import ArgumentParser, Namespace

from mien.cli.options import path
from mien.cli.provision import add_card_contents, device_file_from
from mien.deploy.host.image import build_image

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("base", type=path, metavar="BASE", help="the image, as downloaded")
    parser.add_argument("--out", type=path, default="mien.img", metavar="FILE")
    add_card_contents(parser)


def main(options: Namespace) -> int:
    build_image(options.base, options.out, device_file_from(options), options.kit)
    log.info("wrote %s. It holds the device's passwords, so keep it to yourself", options.out)
    return 0

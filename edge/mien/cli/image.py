"""`mien image`: a downloaded image of Raspberry Pi OS, with mien added."""

import logging
from argparse import Namespace

from mien.cli.settings import device_file_from
from mien.deploy.host.image import build_image

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    build_image(options.base, options.out, device_file_from(options), options.kit)
    log.info("wrote %s. It holds the device's passwords, so keep it to yourself", options.out)
    return 0

"""`mien forget`: remove what a device has left on the broker."""

import logging
from argparse import ArgumentParser, Namespace

from mien.cli.options import add_broker, add_config
from mien.cli.settings import settings_from
from mien.common.text import printable
from mien.mqtt.forget import forget_device
from mien.runtime.names import parse_device_name

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="DEVICE", help="its name, as `mien watch` shows it")
    add_config(parser)
    add_broker(parser)
    parser.add_argument("--force", action="store_true", help="even if the broker has it as online")


def main(options: Namespace) -> int:
    device = parse_device_name(options.name)
    config = settings_from(options)
    topics = forget_device(config.mqtt, device, even_if_online=options.force)
    for topic in topics:
        print(f"removed {printable(topic)}")
    if not topics:
        log.info("%s holds nothing of %s", config.mqtt.broker, device)
    return 0

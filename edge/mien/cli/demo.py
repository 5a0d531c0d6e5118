"""`mien demo`: a device, a broker, a subscriber and the live page in one process."""

import logging
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mien.capture.source import SAMPLE_CLIP
from mien.cli.options import add_bundle, add_playing, add_source
from mien.cli.run import run_device
from mien.cli.settings import settings_from
from mien.cli.watch import print_line, watching
from mien.common.address import LOOPBACK_NAMES, Listener, parse_broker
from mien.common.errors import MienError
from mien.mqtt.config import MqttConfig
from mien.mqtt.embedded_broker import WITHIN_S, embedded_broker

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_source(parser, default="the sample")
    add_bundle(parser)
    add_playing(parser)


def main(options: Namespace) -> int:
    config = settings_from(options)
    with embedded_broker() as url, tempfile.TemporaryDirectory(prefix="mien-") as folder:
        mqtt = MqttConfig().model_copy(update={"broker": parse_broker(url)})
        view = config.view.model_copy(
            update={"address": config.view.address or Listener(LOOPBACK_NAMES[0], 0)}
        )
        changes = {"device": "demo", "mqtt": mqtt, "state_dir": Path(folder), "view": view}
        if options.source is None:
            log.info("the sample is an averaged face: calm, then fearful, then calm again")
            changes |= {"source": SAMPLE_CLIP, "examples": Path(folder, "examples")}
        with watching(mqtt, print_line) as (subscriber, _):
            if not subscriber.subscribed.wait(WITHIN_S):
                raise MienError(f"the embedded broker at {url} does not answer")
            run_device(config.model_copy(update=changes), options.fast, replay_while_watched=True)
            subscriber.device_left.wait(WITHIN_S)  # the last message, after every event
    return 0

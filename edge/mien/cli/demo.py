"""`mien demo`: a device, a broker, a subscriber and the live page in one process."""

import logging
import secrets
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mien.capture.source import SAMPLE_CLIP
from mien.cli.options import add_bundle, add_playing, add_source
from mien.cli.settings import settings_from
from mien.cli.terminal import stop_on_signal
from mien.cli.watch import print_line, watching
from mien.common.address import LOOPBACK_NAMES, Listener, parse_broker
from mien.common.errors import MienError
from mien.mqtt.config import MqttConfig
from mien.mqtt.embedded_broker import WITHIN_S, embedded_broker
from mien.runtime.config import Config
from mien.runtime.process import run_devices

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_source(parser, default="the sample")
    add_bundle(parser)
    add_playing(parser)


def _demo_config(config: Config, mqtt: MqttConfig, folder: Path) -> Config:
    """Nothing of it outlives the demo, and the page is always served."""
    any_free_port = Listener(LOOPBACK_NAMES[0], 0)
    view = config.view.model_copy(update={"address": config.view.address or any_free_port})
    changes = {"device": "demo", "mqtt": mqtt, "state_dir": folder, "view": view}
    if "source" not in config.model_fields_set:
        log.info("the sample is an averaged face: calm, then fearful, then calm again")
        changes |= {"source": SAMPLE_CLIP, "examples": folder / "examples"}
    return config.model_copy(update=changes)


def main(options: Namespace) -> int:
    given = settings_from(options)
    login = MqttConfig(username="demo", password=secrets.token_hex(16))
    with (
        embedded_broker(password=login.password) as url,
        tempfile.TemporaryDirectory(prefix="mien-") as folder,
    ):
        mqtt = login.model_copy(update={"broker": parse_broker(url)})
        config = _demo_config(given, mqtt, Path(folder))
        with watching(config.mqtt, print_line) as (subscriber, _):
            if not subscriber.subscribed.wait(WITHIN_S):
                raise MienError(f"the embedded broker at {url} does not answer")
            run_devices(config, stop_on_signal(), fast=options.fast, replay_while_watched=True)
            subscriber.device_left.wait(WITHIN_S)  # the last message, after every event
    return 0

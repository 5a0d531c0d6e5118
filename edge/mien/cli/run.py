"""`mien run`: watch a camera or a file, and publish what is seen."""

from argparse import ArgumentParser, Namespace

from mien.cli.options import add_device_settings, add_examples, add_playing
from mien.cli.settings import settings_from
from mien.cli.terminal import stop_on_signal
from mien.runtime.device import DeviceRun


def add_arguments(parser: ArgumentParser) -> None:
    add_device_settings(parser)
    add_examples(parser)
    add_playing(parser)


def main(options: Namespace) -> int:
    device = DeviceRun(settings_from(options), fast=options.fast)
    device.run(stop_on_signal())
    return 0

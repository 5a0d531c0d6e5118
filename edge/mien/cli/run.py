"""`mien run`: watch cameras or a file, and publish what is seen."""

from argparse import ArgumentParser, Namespace

from mien.cli.options import add_device_settings, add_examples, add_lsl, add_playing
from mien.cli.settings import settings_from
from mien.cli.terminal import stop_on_signal
from mien.common.pages import release_libraries
from mien.runtime.process import run_devices


def add_arguments(parser: ArgumentParser) -> None:
    add_device_settings(parser)
    add_examples(parser)
    add_playing(parser)
    add_lsl(parser)


def main(options: Namespace) -> int:
    config = settings_from(options)
    release_libraries()
    run_devices(config, stop_on_signal(), fast=options.fast)
    return 0

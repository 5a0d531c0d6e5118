"""The options that several commands share. `settings_from` reads those that set the config."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from mien.capture.source import CAMERA_EXAMPLES, URL_EXAMPLES

_SOURCES = f"{CAMERA_EXAMPLES} or plain 0, {URL_EXAMPLES}, or a file"


def path(text: str) -> Path:
    """An argument's `type`. A shell leaves the ~ in `--out=~/results` as it is."""
    if not text:
        raise ArgumentTypeError("want a path")
    return Path(os.path.expanduser(text))


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=path, metavar="FILE", help="a TOML file; options override it"
    )


def add_bundle(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--bundle", type=path, metavar="FILE", help="from `make export` (default: built in)"
    )


def add_examples(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--examples", type=path, metavar="FOLDER", help="where `mien learn` keeps faces"
    )


def add_face_choice(parser: ArgumentParser) -> None:
    parser.add_argument("--cropped", action="store_true", help="each image is one face crop")
    parser.add_argument(
        "--face", type=str.lower, choices=["largest", "left", "right"], help="only this person"
    )


def add_broker(parser: ArgumentParser) -> None:
    parser.add_argument("--broker", metavar="URL", help="mqtt://HOST:PORT, or mqtts:// for TLS")


def add_source(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("--source", help=f"{_SOURCES} (default: {default})")


def add_device_settings(parser: ArgumentParser) -> None:
    """All that makes a device: for `mien run`, and for `mien doctor`, which checks the same."""
    add_config(parser)
    add_source(parser, default="auto")
    add_broker(parser)
    parser.add_argument("--device", metavar="NAME", help="this device's name in the topics")
    parser.add_argument("--state-dir", type=path, metavar="FOLDER", help="keeps history and outbox")
    add_bundle(parser)


def add_playing(parser: ArgumentParser) -> None:
    parser.add_argument("--fast", action="store_true", help="play a file flat out")
    parser.add_argument(
        "--view",
        nargs="?",
        const="8765",
        metavar="[HOST:]PORT",
        help="serve the live page (default: 127.0.0.1:8765)",
    )


def add_lsl(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--lsl", action="store_const", const=True, help="offer Lab Streaming Layer outlets"
    )

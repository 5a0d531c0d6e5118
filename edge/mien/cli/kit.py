"""`mien kit`: the file that installs or updates mien on a running board."""

import logging
from argparse import ArgumentParser, Namespace

from mien.cli.options import path
from mien.common.files import PUBLIC, write_if_changed
from mien.deploy.bundle_file import checked_bundle
from mien.deploy.host.kit import build_kit
from mien.deploy.host.wheelhouse import NUMPY_BY_PYTHON

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", type=path, nargs="?", default="mien-kit.pyz", metavar="FILE")
    parser.add_argument("--python", action="append", choices=NUMPY_BY_PYTHON, help="(default: all)")
    parser.add_argument("--machine", default="aarch64", choices=["aarch64", "x86_64"])
    parser.add_argument("--bundle", type=path, metavar="FILE", help="install this one with it")


def main(options: Namespace) -> int:
    bundle = checked_bundle(options.bundle) if options.bundle else None
    kit = build_kit(options.python or NUMPY_BY_PYTHON, options.machine, bundle)
    write_if_changed(options.out, kit, PUBLIC)
    log.info("wrote %s, %d MB", options.out, len(kit) >> 20)
    return 0

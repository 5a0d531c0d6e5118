"""`mien kit`: the file that installs or updates mien on a running board."""

import logging
from argparse import Namespace

from mien.common.files import PUBLIC, write_if_changed
from mien.deploy.board.self_test import checked_bundle
from mien.deploy.host.kit import build_kit
from mien.deploy.layout import NUMPY_BY_PYTHON

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    bundle = options.bundle and checked_bundle(options.bundle)
    kit = build_kit(options.python or NUMPY_BY_PYTHON, options.machine, bundle)
    write_if_changed(options.out, kit, PUBLIC)
    log.info("wrote %s, %d MB", options.out, len(kit) >> 20)
    return 0

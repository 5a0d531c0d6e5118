"""`mien kit`: the file that installs or updates mien on a running board."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mien.cli.options import path
from mien.common.errors import MienError
from mien.common.files import PUBLIC, write_if_changed
from mien.deploy.bundle_file import checked_bundle
from mien.deploy.host.kit import Files, build_kit
from mien.deploy.host.own_wheel import own_wheel, package_files
from mien.deploy.host.standalone import standalone
from mien.deploy.host.wheelhouse import NUMPY_BY_PYTHON

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", type=path, nargs="?", default="mien-kit.pyz", metavar="FILE")
    parser.add_argument("--python", action="append", choices=NUMPY_BY_PYTHON, help="(default: all)")
    parser.add_argument("--machine", default="aarch64", choices=["aarch64", "x86_64"])
    parser.add_argument("--bundle", type=path, metavar="FILE", help="install this one with it")
    parser.add_argument(
        "--standalone",
        action="store_true",
        help="put that bundle in place of every file that is under non-commercial terms",
    )
    parser.add_argument(
        "--wheel", type=path, metavar="FOLDER", help="write mien's wheel there, and no kit"
    )


def _test_as_a_board_would(bundle: Path) -> None:
    from mien.deploy.board.self_test import self_test  # a plain kit does without LiteRT

    log.info("the self-test passes with the bundle %s", self_test(bundle))


def main(options: Namespace) -> int:
    if options.standalone and not options.bundle:
        raise MienError("--standalone: name your own bundle with --bundle")
    if options.wheel and options.bundle and not options.standalone:
        raise MienError("--wheel: a wheel holds your bundle only with --standalone")
    bundle = checked_bundle(options.bundle) if options.bundle else None
    package: Files = package_files()
    if bundle and options.standalone:
        package = standalone(package, bundle)
        _test_as_a_board_would(options.bundle)
    if options.wheel:
        name, content = own_wheel(package)
        out = options.wheel / name
    else:
        content = build_kit(options.python or NUMPY_BY_PYTHON, options.machine, bundle, package)
        out = options.out
    write_if_changed(out, content, PUBLIC)
    log.info("wrote %s, %d MB", out, len(content) >> 20)
    return 0

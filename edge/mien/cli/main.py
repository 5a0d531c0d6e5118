"""The `mien` command: its arguments, and how it ends."""

import argparse
import importlib
import io
import logging
import os
import sys
import warnings
from pathlib import Path
from typing import NoReturn, TypeAlias

from mien import __version__
from mien.cli.terminal import log_to_stderr
from mien.common.errors import MienError
from mien.common.limits import MAX_PIXELS
from mien.deploy.layout import NUMPY_BY_PYTHON, STRAND_HELP, STRAND_OPTION

log = logging.getLogger(__name__)
EXIT_INTERRUPTED, EXIT_PIPE_CLOSED = 130, 141
_SOURCES = "auto, picamera:0, csi:0, usb:0 or plain 0, an rtsp:// address, or a file"
# OpenCV, BLAS and libcamera read these once, as they load.
_LIBRARY_SETTINGS = {
    "OPENCV_LOG_LEVEL": "SILENT",  # its messages, and FFmpeg's, repeat addresses with passwords
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
    "OPENCV_IO_MAX_IMAGE_PIXELS": str(MAX_PIXELS),
    "OPENCV_FOR_THREADS_NUM": "1",  # on work this small, more threads only burn more power
    "OPENBLAS_NUM_THREADS": "1",
    "LIBCAMERA_LOG_LEVELS": "*:FATAL",  # or each try at a lost camera logs a dozen lines
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MienError(f"{message}; see `{self.prog} --help`")


_Commands: TypeAlias = "argparse._SubParsersAction[_Parser]"


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("want a path")
    return Path(os.path.expanduser(text))


def _add_device_commands(commands: _Commands) -> None:
    provision = commands.add_parser("provision", help="add mien to a card with Raspberry Pi OS")
    provision.add_argument("boot", type=_path, metavar="BOOT_FOLDER", help="the card's bootfs")
    image = commands.add_parser("image", help="add mien to an image of Raspberry Pi OS")
    image.add_argument("base", type=_path, metavar="BASE", help="the image, as downloaded")
    image.add_argument("--out", type=_path, default="mien.img", metavar="FILE")
    for command in (provision, image):
        command.add_argument(
            "--device-file", type=_path, metavar="FILE", help="(default: mien-device.toml)"
        )
        command.add_argument(
            "--kit", type=_path, metavar="FILE", help="from `mien kit`, to do without the network"
        )
    flash = commands.add_parser("flash", help="write an image to a card, and verify it")
    flash.add_argument("image", type=_path, metavar="IMAGE")
    flash.add_argument("disk", type=_path, metavar="DISK", help="such as /dev/sdb")
    kit = commands.add_parser("kit", help="make the offline installer for running boards")
    kit.add_argument("out", type=_path, nargs="?", default="mien-kit.pyz", metavar="FILE")
    kit.add_argument("--python", action="append", choices=NUMPY_BY_PYTHON, help="(default: all)")
    kit.add_argument("--machine", default="aarch64", choices=["aarch64", "x86_64"])
    kit.add_argument("--bundle", type=_path, metavar="FILE", help="install this one with it")
    update = commands.add_parser("update", help="on a device: install a bundle, a kit or settings")
    update.add_argument("file", type=_path, metavar="FILE", help="a .mien, .pyz or .toml file")
    uninstall = commands.add_parser("uninstall", help="on a device: remove mien and its service")
    uninstall.add_argument(
        "--purge", action="store_true", help="and its settings, alerts and examples"
    )
    # A kit and mien-setup.service call these two. With no help text, they are not listed.
    install = commands.add_parser("install")
    install.add_argument("device_file", type=_path, nargs="?")
    for command in (update, install):
        command.add_argument(STRAND_OPTION, action="store_true", help=STRAND_HELP)
    commands.add_parser("setup").add_argument("boot", type=_path)


def _add_analyze(commands: _Commands) -> _Parser:
    analyze = commands.add_parser("analyze", help="images and videos to JSON Lines, CSV or reports")
    analyze.add_argument("paths", nargs="+", metavar="PATH", help="an image, a video or a folder")
    analyze.add_argument("--csv", action="store_true", help="CSV in place of JSON Lines")
    analyze.add_argument(
        "--out", type=_path, metavar="FOLDER", help="tables and a summary for each file; resumes"
    )
    analyze.add_argument("--video", action="store_true", help="with --out: an annotated copy too")
    analyze.add_argument("--fps", type=float, metavar="N", help="at most N results a second")
    analyze.add_argument(
        "--baseline",
        metavar="SPAN|FILE",
        help="the face at rest: 0:10-1:00, or a video such as 'rest/{name}.mp4'",
    )
    analyze.add_argument(
        "--jobs", type=int, metavar="N", help="files at a time (default: all cores)"
    )
    return analyze


def _add_learn(commands: _Commands) -> _Parser:
    learn = commands.add_parser("learn", help="teach mien an expression from your own faces")
    learn.add_argument("label", nargs="?", metavar="LABEL", help="such as neutral or happiness")
    learn.add_argument("paths", nargs="*", metavar="PATH", help="an image, a video or a folder")
    learn.add_argument(
        "--keep-pictures", action="store_true", help="keep the face crops, to outlive new networks"
    )
    learn.add_argument("--list", action="store_true", help="show what was learnt")
    learn.add_argument("--remove", nargs="+", metavar="ID", help="a lesson's id, or a label")
    return learn


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="mien", description="A private sensor for expression and signs of anxiety."
    )
    parser.add_argument("--version", action="version", version=f"mien {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    run = commands.add_parser("run", help="watch a camera or a file, and publish alerts")
    demo = commands.add_parser("demo", help="play the built-in sample through an embedded broker")
    analyze, learn = _add_analyze(commands), _add_learn(commands)
    watch = commands.add_parser("watch", help="show the devices and alerts on a broker")
    doctor = commands.add_parser("doctor", help="check camera, bundle, broker, clock and board")
    _add_device_commands(commands)

    for command in (run, analyze, learn, watch, doctor):
        command.add_argument("--config", metavar="FILE", help="a TOML file; options override it")
    for command in (run, watch, doctor):
        command.add_argument(
            "--broker", metavar="URL", help="mqtt://HOST:PORT, or mqtts:// for TLS"
        )
    for command in (run, doctor):
        command.add_argument("--source", help=f"{_SOURCES} (default: auto)")
        command.add_argument("--device", metavar="NAME", help="this device's name in the topics")
        command.add_argument("--state-dir", metavar="FOLDER", help="keeps undelivered alerts")
    demo.add_argument("--source", help=f"{_SOURCES} (default: the sample)")
    for command in (run, demo):
        command.add_argument("--fast", action="store_true", help="play a file flat out")
        command.add_argument(
            "--view",
            nargs="?",
            const="8765",
            metavar="[HOST:]PORT",
            help="serve the live page (default: 127.0.0.1:8765)",
        )
    for command in (run, demo, analyze, learn, doctor):
        command.add_argument(
            "--bundle", metavar="FILE", help="from `make export` (default: built in)"
        )
    for command in (run, analyze, learn):
        command.add_argument("--examples", metavar="FOLDER", help="where `mien learn` keeps faces")
    for command in (analyze, learn):
        command.add_argument("--cropped", action="store_true", help="each image is one face crop")
        command.add_argument(
            "--face", type=str.lower, choices=["largest", "left", "right"], help="only this person"
        )
    watch.add_argument("--json", action="store_true", help="each event once, as a line of JSON")
    watch.add_argument("--metrics", metavar="[HOST:]PORT", help="serve Prometheus metrics there")
    schemas = commands.add_parser("schemas", help="write the JSON Schema of each payload")
    schemas.add_argument("folder", type=_path, metavar="FOLDER")
    bench = commands.add_parser("bench", help="time each stage on one core of this device")
    bench.add_argument("--source", metavar="FILE", help="a video (default: the sample)")
    bench.add_argument("--bundle", metavar="FILE", help="from `make export` (default: built in)")
    return parser


def _run_command() -> int:
    try:
        options, unknown = _parser().parse_known_args()
        if unknown:  # named without their values, which may be passwords
            names = [word.partition("=")[0] for word in unknown if word.startswith("--")]
            what = f"option {names[0]}" if names else "argument"
            raise MienError(f"unrecognized {what}; see `mien {options.command} --help`")
        code: int = importlib.import_module(f"mien.cli.{options.command}").main(options)
        sys.stdout.flush()
    except MienError as error:
        log.error("%s", error)
        return 1
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        return EXIT_PIPE_CLOSED
    except OSError as error:  # such as a full disk behind standard output
        log.error("%s", error)
        return 1
    return code


def set_libraries_up() -> None:
    """Call it before NumPy and OpenCV are imported."""
    for name, value in _LIBRARY_SETTINGS.items():
        os.environ.setdefault(name, value)
    # JetPack 6 has no other Python than 3.10, so its users could do nothing about this.
    warnings.filterwarnings("ignore", "ai-edge-litert support for Python", FutureWarning)


def main() -> NoReturn:
    set_libraries_up()
    log_to_stderr("mien")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a device's name, on an ASCII terminal
    # Everything is flushed and closed by now. An orderly exit would abort if a camera's thread
    # were still stuck inside a driver.
    os._exit(_run_command())

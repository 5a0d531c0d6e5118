"""The `mien` command: which subcommand runs, and how the process ends.

Each subcommand is the module of its name in this package, with `add_arguments(parser)` and
`main(options)`. Only the one that is asked for is imported, so none pays for another's libraries.
"""

import argparse
import gc
import importlib
import logging
import os
import signal
import sys
import warnings
from types import ModuleType
from typing import NoReturn

from mien import __version__
from mien.cli.terminal import exit_on_signal, explain_os_error, log_to_stderr, set_streams_up
from mien.common.errors import MienError
from mien.common.limits import MAX_PIXELS

log = logging.getLogger(__name__)

COMMANDS = {
    "run": "watch a camera or a file, and publish alerts",
    "demo": "play the built-in sample through an embedded broker",
    "analyze": "images and videos to JSON Lines, CSV or reports",
    "learn": "teach mien an expression from your own faces",
    "history": "print, export or erase what a device has recorded",
    "watch": "show the devices and alerts on a broker",
    "forget": "remove what a device has left on a broker",
    "doctor": "check camera, face, bundle, broker, clock and board",
    "provision": "add mien to a card with Raspberry Pi OS",
    "image": "add mien to an image of Raspberry Pi OS",
    "flash": "write an image to a card, and verify it",
    "kit": "make the offline installer for running boards",
    "update": "on a device: install a bundle, a kit or settings",
    "uninstall": "on a device: remove mien and its service",
    "terms": "list what mien, a bundle or a kit holds, and under what terms",
    "schemas": "write the JSON Schema of each payload",
    "bench": "time each stage on one core of this device",
}
# A kit, mien-setup.service and the add-on call these, and `mien --help` does not list them.
INTERNAL_COMMANDS = ("install", "setup", "addon")

# What a shell reports for a process that SIGINT or SIGPIPE has ended.
EXIT_INTERRUPTED = 128 + signal.SIGINT
EXIT_PIPE_CLOSED = 141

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

    def parse(self, words: list[str]) -> argparse.Namespace:
        """Options may stand between paths."""
        if "--" in words:  # which the intermixed parser of older Pythons loses
            options, unknown = self.parse_known_args(words)
        else:
            options, unknown = self.parse_known_intermixed_args(words)
        # Only an option's name is repeated: any other word may be a password.
        for word in unknown:
            if word.startswith("--"):
                self.error(f"unrecognized option {word.partition('=')[0]}")
        if unknown:
            self.error("unrecognized argument")
        return options


def _choose_command(words: list[str]) -> str:
    description = "A private sensor for expression and signs of anxiety."
    parser = _Parser(prog="mien", description=description)
    parser.add_argument("--version", action="version", version=f"mien {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    for name in INTERNAL_COMMANDS:
        commands.add_parser(name)
    options, _ = parser.parse_known_args(words[:1])
    return str(options.command)


def _import_command(name: str) -> ModuleType:
    """Imports make no garbage, and searching them for it takes a tenth of the start."""
    gc.disable()
    command = importlib.import_module(f"mien.cli.{name}")
    gc.freeze()
    gc.enable()
    return command


def _parse(words: list[str]) -> tuple[ModuleType, argparse.Namespace]:
    name = _choose_command(words)
    command = _import_command(name)
    parser = _Parser(prog=f"mien {name}", description=COMMANDS.get(name))
    command.add_arguments(parser)
    return command, parser.parse(words[1:])


def _run_command(words: list[str]) -> int:
    try:
        command, options = _parse(words)
        return int(command.main(options))
    finally:
        sys.stdout.flush()


def _exit_status(words: list[str]) -> int:
    try:
        return _run_command(words)
    except SystemExit as stop:  # after --help, or a signal
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        return EXIT_PIPE_CLOSED
    except MienError as error:
        log.error("%s", error)
    except OSError as error:  # such as a full disk behind standard output
        log.error("%s", explain_os_error(error))
    return 1


def set_libraries_up() -> None:
    """Call it before NumPy and OpenCV are imported."""
    for name, value in _LIBRARY_SETTINGS.items():
        os.environ.setdefault(name, value)
    # JetPack 6 has no other Python than 3.10, so its users could do nothing about this.
    warnings.filterwarnings("ignore", "ai-edge-litert support for Python", FutureWarning)


def main() -> NoReturn:
    set_streams_up()
    set_libraries_up()
    log_to_stderr("mien")
    exit_on_signal()
    status = _exit_status(sys.argv[1:])
    # Everything is flushed and closed by now. An orderly exit would abort if a camera's thread
    # were still stuck inside a driver.
    os._exit(status)

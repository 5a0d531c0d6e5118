"""What every command needs of the terminal: its streams, a safe log, and a way to be stopped."""

import errno
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from mien.common.address import without_credentials
from mien.common.errors import MienError
from mien.common.text import printable

log = logging.getLogger(__name__)


def set_streams_up() -> None:
    """Fill the place of each closed standard stream, or the next file opened would take it."""
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_RDONLY), "r")
    if sys.stdout is None:  # read-only, so that printing a result is an error, and no silent loss
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a device's name, on an ASCII terminal


def explain_os_error(error: OSError) -> str:
    if error.errno == errno.EBADF:
        return "standard output is closed; send it to a file, or to /dev/null"
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}" if error.filename else cause


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"mien: {printable(without_credentials(record.getMessage()))}"


def log_to_stderr(*packages: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_SafeFormatter())
    for package in packages:
        logger = logging.getLogger(package)
        logger.handlers = [handler]
        logger.propagate = False
        logger.setLevel(logging.INFO)


class Faults:
    """In a batch, a fault is reported and the rest is done."""

    def __init__(self) -> None:
        self.exit_status = 0

    def add(self, fault: object) -> None:
        log.error("%s", fault)
        self.exit_status = 1

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except MienError as error:
            self.add(error)


def _ending_signals() -> list[signal.Signals]:
    """Those that would end the process with no clean-up. Under nohup, SIGHUP stays ignored."""
    if sys.platform == "win32" or signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        return [signal.SIGTERM]
    return [signal.SIGTERM, signal.SIGHUP]


def _exit(number: int, _frame: object) -> NoReturn:
    raise SystemExit(128 + number)


def exit_on_signal() -> None:
    """Let every `with` and `finally` clean up when the process is told to end, as after Ctrl-C."""
    for number in _ending_signals():
        signal.signal(number, _exit)


def stop_on_signal() -> threading.Event:
    """For a command that stops by itself once the event is set."""
    stop = threading.Event()
    for number in (signal.SIGINT, *_ending_signals()):
        signal.signal(number, lambda *_: stop.set())
    return stop

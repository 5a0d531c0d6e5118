"""What every command needs of the terminal: safe lines, a log, and a way to be stopped."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mien.common.address import without_credentials
from mien.common.errors import MienError
from mien.common.text import printable

log = logging.getLogger(__name__)


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"mien: {printable(without_credentials(record.getMessage()))}"


def log_to_stderr(*packages: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_SafeFormatter())
    for package in packages:
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


class Faults:
    """In a batch, a fault is reported and the rest is done."""

    exit_status = 0

    def add(self, fault: object) -> None:
        log.error("%s", fault)
        self.exit_status = 1

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except MienError as error:
            self.add(error)


def stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # not nohup
        signal.signal(signal.SIGHUP, lambda *_: stop.set())
    return stop

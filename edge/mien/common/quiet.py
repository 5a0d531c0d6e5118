"""Keeping native libraries' chatter off the terminal."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

_STDERR = 2


@contextmanager
def native_stderr_to(file: IO[bytes]) -> Iterator[None]:
    """For C code that has no log setting. It diverts every thread, so keep the block short."""
    saved = os.dup(_STDERR)
    try:
        os.dup2(file.fileno(), _STDERR)
        yield
    finally:
        os.dup2(saved, _STDERR)
        os.close(saved)


@contextmanager
def native_stderr_silenced() -> Iterator[None]:
    with open(os.devnull, "wb") as nowhere, native_stderr_to(nowhere):
        yield

"""The processor time and the peak memory of a whole process."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from mien.common.errors import MienError
from mien_export.evaluation.bench.contestants import Command, script


class Usage(NamedTuple):
    processor_s: float
    peak_mb: float


class Measured:
    """A command that is running under scripts/measure.py."""

    def __init__(self, parent: psutil.Popen, log: Path) -> None:
        self._parent = parent
        self._log = log

    @property
    def has_ended(self) -> bool:
        return self._parent.poll() is not None

    def processor_s(self) -> float:
        """So far."""
        (process,) = self._parent.children()
        times = process.cpu_times()
        return times.user + times.system

    def terminate(self) -> None:
        for process in self._parent.children():
            process.terminate()

    def wait(self) -> Usage:
        """Raises MienError if it fails, so that no time is reported for work that was not done."""
        output, _ = self._parent.communicate()
        if self._parent.returncode != 0:
            last_line = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise MienError(f"a contestant failed: {last_line}")
        return Usage(**json.loads(output))


@contextmanager
def started(command: Command, folder: Path) -> Iterator[Measured]:
    """It runs in `folder`, and keeps its examples and its state there, away from the user's own."""
    log = folder / "stderr.txt"
    homes = dict.fromkeys(("XDG_DATA_HOME", "XDG_STATE_HOME"), str(folder))
    with log.open("wb") as stderr:
        parent = psutil.Popen(
            script([sys.executable, "-S"], "measure.py", *command),
            cwd=folder,
            env=os.environ | homes,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
    try:
        yield Measured(parent, log)
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*parent.children(recursive=True), parent]:
                process.kill()
        parent.wait()


def usage_of(command: Command) -> Usage:
    """Runs it to its end, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder, started(command, Path(folder)) as process:
        return process.wait()

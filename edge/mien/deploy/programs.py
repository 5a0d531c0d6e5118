"""Running other programs. Standard library only."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from mien.common.errors import MienError


def run(
    *command: str | Path, cwd: Path | None = None, variables: Mapping[str, str] | None = None
) -> str:
    """Returns its output. If it fails, the error holds the last line that it printed.

    `variables` are added to its environment.
    """
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **(variables or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except FileNotFoundError as error:
        raise MienError(f"{command[0]} is needed, but is not installed") from error
    if done.returncode != 0:
        message = done.stderr.strip() or done.stdout.strip() or "no message"
        raise MienError(f"{Path(command[0]).name} failed: {message.splitlines()[-1]}")
    return done.stdout


def succeeds(*command: str | Path, variables: Mapping[str, str] | None = None) -> bool:
    try:
        run(*command, variables=variables)
    except MienError:
        return False
    return True

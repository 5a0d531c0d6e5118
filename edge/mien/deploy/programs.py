"""Running other programs. Standard library only."""

import subprocess
from pathlib import Path
from typing import Any

from mien.common.errors import MienError


def run(*command: str | Path, **options: Any) -> str:
    """Returns its output. If it fails, the error holds its last words."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            **options,
        )
    except FileNotFoundError as error:
        raise MienError(f"{command[0]} is needed, but is not installed") from error
    if done.returncode:
        words = (done.stderr.strip() or done.stdout.strip() or "no message").splitlines()[-1]
        raise MienError(f"{Path(command[0]).name} failed: {words}")
    return str(done.stdout)


def succeeds(*command: str | Path) -> bool:
    try:
        run(*command)
    except MienError:
        return False
    return True

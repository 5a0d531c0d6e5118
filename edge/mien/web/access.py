"""The live page's token. There always is one, since every user of a machine can reach loopback."""

import os
import secrets
import sys
from pathlib import Path
from typing import NamedTuple

from mien.common.files import replacing
from mien.web.config import TOKEN, ViewConfig

TOKEN_FILE = "view-token"
TOKEN_BYTES = 16
# systemd sets these for a service whose output goes to the journal, or that it watches.
# The container's image sets the last.
_SERVICE_VARIABLES = ("JOURNAL_STREAM", "NOTIFY_SOCKET", "MIEN_HEALTH_FILE")


class Access(NamedTuple):
    """`after_url` is what follows the page's address when the user is told of it."""

    token: str
    after_url: str = ""


def grant_access(config: ViewConfig, state_dir: Path) -> Access:
    if config.token:
        return Access(config.token)
    if config.proxy or _prints_to_a_log():
        return _kept_access(state_dir / TOKEN_FILE)
    # New for each run, so that an old terminal or a pasted line gives nothing away.
    token = secrets.token_hex(TOKEN_BYTES)
    return Access(token, f"#token={token}")


def _prints_to_a_log() -> bool:
    # A desktop's terminal can inherit the variables from the service that started it.
    if sys.stderr.isatty():
        return False
    return any(name in os.environ for name in _SERVICE_VARIABLES)


def _kept_access(path: Path) -> Access:
    """Others can read a log, so the token goes into a file. It lasts through restarts."""
    token = secrets.token_hex(TOKEN_BYTES)
    try:
        kept = path.read_text(errors="replace").strip() if path.exists() else ""
        if TOKEN.fullmatch(kept):
            token = kept
        else:
            with replacing(path) as file:
                file.write(f"{token}\n".encode())
    except OSError as error:
        # A full disk must not stop the alerts.
        return Access(token, f" but stays locked ({path}: {error.strerror}); set view.token")
    return Access(token, f" and its token is in {path}")

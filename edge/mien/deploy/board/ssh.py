"""Letting the owner's SSH keys in, as the board's first user. No password is ever set."""

import logging
import os
import pwd
from pathlib import Path

from mien.common.errors import MienError
from mien.common.files import write_if_changed
from mien.deploy.programs import run, succeeds

log = logging.getLogger(__name__)
FIRST_UID = 1000
MARK = " from-mien-device-file"
SUDOERS = Path("/etc/sudoers.d/020_mien-owner")


def allow_keys(keys: list[str]) -> None:
    """They replace those of an earlier device file, and no others."""
    try:
        user = pwd.getpwuid(FIRST_UID)
    except KeyError as error:
        raise MienError("ssh.key: the board has no first user yet; name one in Imager") from error
    name, file = user.pw_name, Path(user.pw_dir, ".ssh/authorized_keys")
    known = file.read_text().splitlines() if file.exists() else []
    lines = [line for line in known if not line.endswith(MARK)] + [key + MARK for key in keys]
    file.parent.mkdir(mode=0o700, exist_ok=True)
    write_if_changed(file, "\n".join([*lines, ""]).encode(), 0o600)
    for path in (file.parent, file):
        os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
    if user.pw_shell.endswith("nologin"):
        run("usermod", "--shell", "/bin/bash", name)
    if run("passwd", "--status", name).split()[1] != "P":  # sudo would have none to ask for
        write_if_changed(SUDOERS, f"{name} ALL=(ALL) NOPASSWD: ALL\n".encode(), 0o440)
    # Raspberry Pi OS waits at the keyboard for a user's name, and its boot does not end till then.
    if succeeds("systemctl", "is-enabled", "userconfig.service"):
        succeeds("cancel-rename", name)
        succeeds("systemctl", "disable", "--now", "userconfig.service")
    run("systemctl", "enable", "--now", "ssh.service")
    log.info("the SSH key lets you in as %s", name)

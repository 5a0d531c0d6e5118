"""Letting the owner's SSH keys in, as the board's first user. No password is ever set."""

import logging
import os
import pwd
from pathlib import Path

from mien.common.errors import MienError
from mien.common.files import PRIVATE, make_private_folder, write_if_changed
from mien.deploy.board import wizard
from mien.deploy.programs import run

log = logging.getLogger(__name__)

FIRST_UID = 1000
# The comment of each key that mien added.
MARK = " from-mien-device-file"
SUDOERS = Path("/etc/sudoers.d/020_mien-owner")
_SUDOERS_MODE = 0o440


def allow_keys(keys: list[str]) -> None:
    """They replace those of an earlier device file, and no others."""
    try:
        user = pwd.getpwuid(FIRST_UID)
    except KeyError as error:
        raise MienError("ssh.key: the board has no first user yet; name one in Imager") from error
    _write_authorized_keys(user, keys)
    if user.pw_shell.endswith("nologin"):
        run("usermod", "--shell", "/bin/bash", user.pw_name)
    if not _has_password(user.pw_name):  # sudo would have none to ask for
        rule = f"{user.pw_name} ALL=(ALL) NOPASSWD: ALL\n"
        write_if_changed(SUDOERS, rule.encode(), _SUDOERS_MODE)
    wizard.cancel(user.pw_name)
    run("systemctl", "enable", "--now", "ssh.service")
    log.info("the SSH key lets you in as %s", user.pw_name)


def _write_authorized_keys(user: pwd.struct_passwd, keys: list[str]) -> None:
    file = Path(user.pw_dir, ".ssh/authorized_keys")
    old_lines = file.read_text().splitlines() if file.exists() else []
    lines = [line for line in old_lines if not line.endswith(MARK)]
    lines += [key + MARK for key in keys]
    make_private_folder(file.parent)
    write_if_changed(file, "".join(f"{line}\n" for line in lines).encode(), PRIVATE)
    for path in (file.parent, file):
        os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)


def _has_password(name: str) -> bool:
    status = run("passwd", "--status", name).split()[1]
    return status == "P"  # not "L" for locked, or "NP" for none

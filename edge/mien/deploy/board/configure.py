"""Making a device file the device's own: the service's user and settings, Wi-Fi and SSH."""

import grp
import logging
import os
import shutil

from mien.common.files import PRIVATE_FOLDER, write_if_changed
from mien.deploy import layout
from mien.deploy.board import service
from mien.deploy.board.ssh import allow_keys
from mien.deploy.board.wifi import join_wifi
from mien.deploy.device_file import CERTIFICATES, DeviceFile
from mien.deploy.programs import run, succeeds

log = logging.getLogger(__name__)

CAMERA_GROUPS = {"video", "render"}
# The folder hands its group to its files, so the service can read them, and no other user can.
_SETTINGS_FOLDER_MODE = 0o2750
_SETTINGS_FILE_MODE = 0o640


def configure(device: DeviceFile) -> None:
    add_service_user()
    if _write_settings(device):
        service.restart_unless_stopped()
    if device.settings.wifi:
        join_wifi(device.settings.wifi)
    if device.settings.ssh:
        allow_keys(device.settings.ssh.key.splitlines())
    os.sync()
    log.info("the device file is installed")


def add_service_user() -> None:
    if not succeeds("id", layout.USER):
        home = ("--no-create-home", "--home-dir", layout.STATE)
        run("useradd", "--system", "--user-group", *home, "--shell=/usr/sbin/nologin", layout.USER)
    for group in grp.getgrall():
        if group.gr_name in CAMERA_GROUPS and layout.USER not in group.gr_mem:
            run("usermod", "--append", "--groups", group.gr_name, layout.USER)


def _write_settings(device: DeviceFile) -> bool:
    """Returns whether any changed."""
    layout.SETTINGS.mkdir(mode=PRIVATE_FOLDER, exist_ok=True)
    shutil.chown(layout.SETTINGS, "root", layout.USER)
    layout.SETTINGS.chmod(_SETTINGS_FOLDER_MODE)
    files = device.as_files(layout.CONFIG.name, without={"wifi", "ssh", "bundle"})
    changed = False
    for name, content in files.items():
        changed |= write_if_changed(layout.SETTINGS / name, content, _SETTINGS_FILE_MODE)
    for unused in set(CERTIFICATES.values()) - files.keys():
        (layout.SETTINGS / unused).unlink(missing_ok=True)
    return changed

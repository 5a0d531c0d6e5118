"""Taking in what the owner put on the card's boot partition: a device file, a kit or a bundle."""

import logging
import os
import re
import socket
from pathlib import Path

from mien.common.errors import MienError
from mien.common.files import PUBLIC, sync_folder, write_if_changed
from mien.deploy import layout
from mien.deploy.board.configure import configure
from mien.deploy.board.install import install, settings_must_wait
from mien.deploy.board.releases import Releases
from mien.deploy.board.root import exclusive_root
from mien.deploy.device_file import CERTIFICATES, read_device_file
from mien.deploy.programs import succeeds

log = logging.getLogger(__name__)

STOCK_HOST_NAME = "raspberrypi"
_LONGEST_HOST_NAME = 63
# Notepad adds .txt without showing it.
_DEVICE_FILE_NAMES = (layout.CARD_DEVICE_FILE, f"{layout.CARD_DEVICE_FILE}.txt")
_BEING_ERASED = ".mien-erasing"
_REFUSED = ".refused"


@exclusive_root()
def take_device_file(boot: Path) -> None:
    """Installs it, and erases its secrets from the card. A faulty one stays, to be mended."""
    _erase(boot / _BEING_ERASED, boot)
    if settings_must_wait():
        return
    for name in _DEVICE_FILE_NAMES:
        if (boot / name).exists():
            _take_settings(boot / name, boot)


def _take_settings(path: Path, boot: Path) -> None:
    device = read_device_file(path, installed_in=layout.SETTINGS)
    configure(device)
    _name_the_host(device.settings.device or "")
    bundle = device.settings.bundle
    if bundle and bundle.is_relative_to(boot) and bundle.exists():
        bundle.replace(boot / layout.CARD_BUNDLE)  # for take_update
    for certificate in device.settings.certificate_paths.values():
        _erase(certificate, boot)
    for name in CERTIFICATES.values():
        _erase(boot / name, boot)
    _erase(path, boot)


def _erase(path: Path, boot: Path) -> None:
    """Overwrites and deletes it, if it is on the card. FAT would keep a deleted file's bytes."""
    if not (path.is_file() and path.resolve().is_relative_to(boot.resolve())):
        return
    # Renamed first, or a power cut could leave a device file of zeros.
    renamed = path.replace(boot / _BEING_ERASED)
    os.sync()
    with renamed.open("r+b") as file:
        file.write(bytes(renamed.stat().st_size))
        file.flush()
        os.fsync(file.fileno())
    renamed.unlink()
    sync_folder(boot)


def _name_the_host(device: str) -> None:
    """So that `ssh pi@NAME.local` finds it. A name given in Imager stays."""
    name = device.replace("_", "-").strip("-").lower()[:_LONGEST_HOST_NAME]
    if not name or socket.gethostname() != STOCK_HOST_NAME:
        return
    hosts = Path("/etc/hosts")
    renamed_hosts = re.sub(rf"\b{STOCK_HOST_NAME}\b", name, hosts.read_text())
    write_if_changed(hosts, renamed_hosts.encode(), PUBLIC)
    write_if_changed(Path("/etc/hostname"), f"{name}\n".encode(), PUBLIC)
    socket.sethostname(name)
    succeeds("systemctl", "try-restart", "avahi-daemon.service")


@exclusive_root()
def take_update(boot: Path) -> None:
    """Installs the card's bundle and its kit. mien-setup.sh has started this mien from that kit."""
    bundle = boot / layout.CARD_BUNDLE
    offered = [path for path in (bundle, boot / layout.CARD_KIT) if path.exists()]
    if not offered:
        for path in _refused_files(boot):
            log.warning("%s failed its test on this board, and is not installed", path.name)
        return
    for path in _refused_files(boot):
        path.unlink()
    try:
        install(bundle if bundle in offered else None, may_strand=False)
    except MienError:
        if Releases(layout.HOME).current:  # each retry would interrupt the service
            for path in offered:
                path.replace(path.with_name(path.name + _REFUSED))
        raise
    for path in offered:
        path.unlink()


def _refused_files(boot: Path) -> list[Path]:
    return sorted(boot.glob(f"mien-*{_REFUSED}"))

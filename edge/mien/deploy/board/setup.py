"""What a Raspberry Pi does at every boot: take in what was put on its card, and say how it is."""

import importlib.util
import logging
import os
import re
import socket
from pathlib import Path

from mien.capture.source import LocalCamera
from mien.common.errors import MienError
from mien.common.files import sync_folder, write_if_changed
from mien.common.strict_toml import read_toml
from mien.deploy import layout
from mien.deploy.board import service
from mien.deploy.board.install import configure, install
from mien.deploy.board.releases import Releases
from mien.deploy.board.root import in_charge
from mien.deploy.device_file import CERTIFICATES, read_device_file
from mien.deploy.programs import run, succeeds
from mien.runtime.config import Config, default_device_name

log = logging.getLogger(__name__)
STOCK_HOST_NAME = "raspberrypi"
USB_CAMERA_WITHIN_S, WORKING_WITHIN_S = 15.0, 40.0
_ERASING, _REFUSED = ".mien-erasing", ".refused"


def _erase(path: Path, boot: Path) -> None:
    """FAT keeps a deleted file's bytes. It is renamed first, or a power cut could leave zeros."""
    if path.is_file() and path.resolve().is_relative_to(boot.resolve()):
        doomed = path.replace(boot / _ERASING)
        os.sync()
        with doomed.open("r+b") as file:
            file.write(bytes(doomed.stat().st_size))
            file.flush()
            os.fsync(file.fileno())
        doomed.unlink()
        sync_folder(boot)


def _name_the_host(device: str) -> None:
    """So that `ssh pi@NAME.local` finds it. A name given in Imager stays."""
    name = device.replace("_", "-").strip("-").lower()[:63]
    if name and socket.gethostname() == STOCK_HOST_NAME:
        hosts = Path("/etc/hosts")
        write_if_changed(hosts, re.sub(rf"\b{STOCK_HOST_NAME}\b", name, hosts.read_text()).encode())
        write_if_changed(Path("/etc/hostname"), f"{name}\n".encode())
        socket.sethostname(name)
        succeeds("systemctl", "try-restart", "avahi-daemon.service")


@in_charge()
def _take_device_file(boot: Path) -> None:
    _erase(boot / _ERASING, boot)
    # Notepad adds .txt without showing it.
    for path in (boot / layout.CARD_DEVICE_FILE, boot / f"{layout.CARD_DEVICE_FILE}.txt"):
        if path.exists():
            installed = {key: layout.SETTINGS / name for key, name in CERTIFICATES.items()}
            device = read_device_file(path, {k: p for k, p in installed.items() if p.exists()})
            settings = device.settings
            configure(device)
            _name_the_host(settings.device or "")
            if (
                settings.bundle
                and settings.bundle.is_relative_to(boot)
                and settings.bundle.exists()
            ):
                settings.bundle.replace(boot / layout.CARD_BUNDLE)
            named = [getattr(settings.mqtt, key) for key in device.certificates]
            for secret in (*named, *(boot / name for name in CERTIFICATES.values()), path):
                _erase(secret, boot)


@in_charge()
def _take_update(boot: Path) -> None:
    kit, bundle = boot / layout.CARD_KIT, boot / layout.CARD_BUNDLE
    if offered := [path for path in (bundle, kit) if path.exists()]:
        for path in boot.glob(f"mien-*{_REFUSED}"):
            path.unlink()
        try:
            install(bundle if bundle in offered else None, may_strand=False)
        except MienError:
            if Releases(layout.HOME).current:  # or each retry would interrupt the service
                for path in offered:
                    path.replace(path.with_name(path.name + _REFUSED))
            raise
        for path in offered:
            path.unlink()
    for path in sorted(boot.glob(f"mien-*{_REFUSED}")):
        log.warning("%s failed its test on this board, and is not installed", path.name)


def _fetch_picamera2(_: Path) -> None:
    source = read_toml(layout.CONFIG, Config).source
    wanted = isinstance(source, LocalCamera) and source.kind in ("auto", "picamera")
    if not wanted or importlib.util.find_spec("picamera2"):
        return
    if source == LocalCamera("auto") and service.wait_for(
        lambda: "camera" in _working_parts(), USB_CAMERA_WITHIN_S
    ):
        return
    quietly = {"env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"}}
    try:
        run("dpkg", "--configure", "--pending", **quietly)  # after a power cut
        run("apt-get", "update", "--error-on=any", **quietly)
        run("apt-get", "install", "-y", "--no-install-recommends", "python3-picamera2", **quietly)
    except MienError as error:
        raise MienError(
            f"a Pi camera needs the internet once, for python3-picamera2; check [wifi] ({error})"
        ) from error
    service.restart_unless_stopped()


def _working_parts() -> set[str]:
    return now.working if (now := service.condition()) else set()


def _await_service(_: Path) -> None:
    works = service.wait_for(lambda: len(_working_parts()) == 2, WORKING_WITHIN_S)
    name = read_toml(layout.CONFIG, Config).device or default_device_name()
    words = f"{name}: {service.condition() or 'the service is not running'}"
    if not works:
        raise MienError(words)
    log.info("%s", words)


def set_up(boot: Path) -> bool:
    """Returns whether all works. A step that fails does not hold the others up."""
    works = True
    for step in (_take_device_file, _take_update, _fetch_picamera2, _await_service):
        try:
            step(boot)
        except (MienError, OSError) as error:
            log.error("%s", error)
            works = False
        if not layout.CONFIG.exists():
            log.error("put a whole, correct %s on this card", layout.CARD_DEVICE_FILE)
            return False
    return works

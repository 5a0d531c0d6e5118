"""Adding mien to the boot partition of a card that holds Raspberry Pi OS. It runs on any host."""

import logging
import shutil
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from mien.common.errors import MienError
from mien.common.files import PUBLIC, write_if_changed
from mien.deploy import layout
from mien.deploy.bundle_file import checked_bundle
from mien.deploy.device_file import CERTIFICATES, Wifi, read_device_file
from mien.deploy.host.boot_hooks import hooked_files
from mien.deploy.host.kit import build_kit
from mien.deploy.manifest import read_manifest

log = logging.getLogger(__name__)

PI_PYTHONS = ("3.11", "3.13")  # Bookworm's and Trixie's; the boot partition does not tell which
PI_MACHINE = "aarch64"
FIRST_BOOT_FILES = ("mien-first-boot.sh", "mien-setup.sh", "mien-setup.service")
SPARE_BYTES = 16 << 20
_EXECUTABLE = 0o755
_UNLESS_MEANT = "unless the network's does too, retype it, and run this again"
# mien-setup.sh looks for the words "has not started yet".
_NOT_BOOTED = (
    b"This card has not started yet. If it has been in a board for ten minutes, that board\n"
    b"cannot start from it: check the power supply, and write the card again.\n"
)


def provision(boot: Path, device_file: Path, kit: Path | None = None) -> list[Path]:
    """Checks everything before it writes anything. Returns mien's files, and those it changed."""
    hooks = hooked_files(boot)
    device = read_device_file(device_file)
    files = device.as_files(layout.CARD_DEVICE_FILE, without={"bundle"})
    if device.settings.bundle:
        files[layout.CARD_BUNDLE] = checked_bundle(device.settings.bundle)
    files[layout.CARD_KIT] = _given_or_new_kit(kit)
    files[layout.CARD_STATUS] = _NOT_BOOTED
    files |= {name: layout.firmware_bytes(name) for name in FIRST_BOOT_FILES}
    files |= {name: text.encode() for name, text in hooks.items()}  # last, when all is in place
    _write_to_card(boot, files)
    if device.settings.wifi:
        _point_out_unseen_differences(device.settings.wifi)
    return [boot / name for name in files]


def _point_out_unseen_differences(wifi: Wifi) -> None:
    """They come along with pasted text, but some networks really have them, so they are kept."""
    for key, text in {"wifi.name": wifi.name, "wifi.password": wifi.password}.items():
        if text != text.strip():
            log.warning("%s begins or ends with a space; %s", key, _UNLESS_MEANT)
        if not unicodedata.is_normalized("NFC", text):
            log.warning("%s has an accent apart from its letter; %s", key, _UNLESS_MEANT)


def _given_or_new_kit(path: Path | None) -> bytes:
    if path is None:
        return build_kit(PI_PYTHONS, PI_MACHINE)
    manifest = read_manifest(path)
    if manifest.machine != PI_MACHINE or not manifest.wheels.keys() & PI_PYTHONS:
        log.warning("%s is no kit for Raspberry Pi OS; make one with plain `mien kit`", path)
    return path.read_bytes()


def _write_to_card(boot: Path, files: Mapping[str, bytes]) -> None:
    needed_bytes = sum(len(content) for content in files.values()) + SPARE_BYTES
    if shutil.disk_usage(boot).free < needed_bytes:
        raise MienError(f"{boot}: mien needs {needed_bytes >> 20} MB free; write the card again")
    from_an_earlier_device_file = {layout.CARD_BUNDLE, *CERTIFICATES.values()} - files.keys()
    for name in from_an_earlier_device_file:
        (boot / name).unlink(missing_ok=True)
    for name, content in files.items():
        write_if_changed(boot / name, content, _EXECUTABLE if name.endswith(".sh") else PUBLIC)

"""Adding mien to the boot partition of a card that holds Raspberry Pi OS. It runs on any host."""

import re
import shutil
from pathlib import Path

import yaml

from mien.common.errors import MienError
from mien.common.files import write_if_changed
from mien.deploy import layout
from mien.deploy.board.bootstrap import read_manifest
from mien.deploy.board.self_test import checked_bundle
from mien.deploy.device_file import CERTIFICATES, read_device_file
from mien.deploy.host.kit import build_kit

PI_PYTHONS = ("3.11", "3.13")  # Bookworm's and Trixie's; the boot partition does not tell which
FIRST_BOOKWORM, LAST_WITHOUT_CLOUD_INIT = "2023-10-10", "2025-10-01"
FIRST_BOOT_FILES = ("mien-first-boot.sh", "mien-setup.sh", "mien-setup.service")
HOOK = "/boot/firmware/mien-first-boot.sh"
# Not runcmd: that waits for the end of a boot, which never comes while no user has been named.
BOOT_COMMAND = ["sh", "-c", f"test ! -f {HOOK} || sh {HOOK} --now"]
KERNEL_OPTIONS = (
    f"systemd.run={HOOK} systemd.run_success_action=reboot systemd.unit=kernel-command-line.target"
)
SPARE_BYTES = 16 << 20
_NOT_BOOTED = (
    b"This card has not started yet. If it has been in a board for ten minutes, that board\n"
    b"cannot start from it: check the power supply, and write the card again.\n"
)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError as error:
        raise MienError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def _release_date(boot: Path) -> str:
    date = re.search(r"\d{4}-\d\d-\d\d", _text(boot / "issue.txt"))
    if not (date and _text(boot / "cmdline.txt").strip()):
        raise MienError(
            f"{boot}: not the boot partition of Raspberry Pi OS; write the card with Raspberry Pi"
            " Imager, plug it in again, and name its drive bootfs"
        )
    if date[0] < FIRST_BOOKWORM or [*boot.glob("kernel7*.img")]:
        raise MienError(f"{boot}: write the card again with 64-bit Raspberry Pi OS Lite (Trixie)")
    return date[0]


def _with_boot_command(user_data: str, path: Path) -> str:
    try:
        settings = yaml.safe_load(user_data) or {}
        commands = [known for known in settings.get("bootcmd") or [] if known != BOOT_COMMAND]
    except (yaml.YAMLError, AttributeError, TypeError, RecursionError) as error:
        # The error would quote the line, which may hold a password.
        raise MienError(f"{path}: not valid cloud-init settings; mend its YAML") from error
    settings["bootcmd"] = [*commands, BOOT_COMMAND]
    return "#cloud-config\n" + yaml.safe_dump(settings, sort_keys=False, width=1 << 16)


def _hooks(boot: Path) -> dict[str, str]:
    """The card's own files, changed so that they start mien's set-up as well."""
    date, hooks = _release_date(boot), {}
    user_data, script = _text(boot / "user-data"), _text(boot / "firstrun.sh")
    command_line = _text(boot / "cmdline.txt").strip()
    if date > LAST_WITHOUT_CLOUD_INIT and user_data.startswith("#cloud-config"):
        hooks["user-data"] = _with_boot_command(user_data, boot / "user-data")
    if script and "firstrun.sh" in command_line:
        # At the top: Bookworm cuts the script off at the line where it removes itself.
        first, *rest = (line for line in script.split("\n") if line != f"sh {HOOK}")
        hooks["firstrun.sh"] = "\n".join([first, f"sh {HOOK}", *rest])
    return hooks or {
        "cmdline.txt": f"{command_line.replace(f' {KERNEL_OPTIONS}', '')} {KERNEL_OPTIONS}\n"
    }


def _kit(path: Path | None) -> bytes:
    if path is None:
        return build_kit(PI_PYTHONS, "aarch64")
    read_manifest(path)
    return path.read_bytes()


def provision(boot: Path, device_file: Path, kit: Path | None = None) -> list[Path]:
    """Checks everything before it writes anything. Returns mien's files, and those it changed."""
    hooks, device = _hooks(boot), read_device_file(device_file)
    files = device.as_files(layout.CARD_DEVICE_FILE, without={"bundle"})
    if device.settings.bundle:
        files[layout.CARD_BUNDLE] = checked_bundle(device.settings.bundle)
    files |= {layout.CARD_KIT: _kit(kit), layout.CARD_STATUS: _NOT_BOOTED}
    files |= {name: layout.firmware_bytes(name) for name in FIRST_BOOT_FILES}
    files |= {name: text.encode() for name, text in hooks.items()}  # last, when all is in place
    needed_bytes = sum(map(len, files.values())) + SPARE_BYTES
    if shutil.disk_usage(boot).free < needed_bytes:
        raise MienError(f"{boot}: mien needs {needed_bytes >> 20} MB free; write the card again")
    for name in {layout.CARD_BUNDLE, *CERTIFICATES.values()} - files.keys():
        (boot / name).unlink(missing_ok=True)  # from an earlier device file
    for name, content in files.items():
        write_if_changed(boot / name, content, 0o755 if name.endswith(".sh") else 0o644)
    return [boot / name for name in files]

"""Making a card's first boot start mien's set-up.

Raspberry Pi OS has three ways to run something once: cloud-init's user-data, Imager's firstrun.sh,
and the kernel's command line. What the user gave to Imager lies in the first two, and is kept.
"""

import re
from pathlib import Path

import yaml

from mien.common.errors import MienError

HOOK = "/boot/firmware/mien-first-boot.sh"
# Not runcmd: that waits for the end of a boot, which never comes while no user has been named.
BOOT_COMMAND = ["sh", "-c", f"test ! -f {HOOK} || sh {HOOK} --now"]
KERNEL_OPTIONS = (
    f"systemd.run={HOOK} systemd.run_success_action=reboot systemd.unit=kernel-command-line.target"
)
# Dates of releases.
FIRST_BOOKWORM = "2023-10-10"
LAST_WITHOUT_CLOUD_INIT = "2025-10-01"
_NEVER_FOLD_LINES = 1 << 16


def hooked_files(boot: Path) -> dict[str, str]:
    """The new text of those of the card's own files that must change, by name."""
    has_cloud_init = _release_date(boot) > LAST_WITHOUT_CLOUD_INIT
    user_data = _text(boot / "user-data")
    imagers_script = _text(boot / "firstrun.sh")
    command_line = _text(boot / "cmdline.txt").strip()
    files = {}
    if has_cloud_init and user_data.startswith("#cloud-config"):
        files["user-data"] = _hooked_user_data(user_data, boot / "user-data")
    if imagers_script and "firstrun.sh" in command_line:
        files["firstrun.sh"] = _hooked_script(imagers_script)
    if not files:
        files["cmdline.txt"] = _hooked_command_line(command_line)
    return files


def _text(path: Path) -> str:
    """Empty if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError as error:
        raise MienError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def _release_date(boot: Path) -> str:
    """Raises MienError unless the card holds a system that mien runs on."""
    date = re.search(r"\d{4}-\d\d-\d\d", _text(boot / "issue.txt"))
    if date is None or not _text(boot / "cmdline.txt").strip():
        raise MienError(
            f"{boot}: not the boot partition of Raspberry Pi OS; write the card with Raspberry Pi"
            " Imager, plug it in again, and name its drive bootfs"
        )
    is_32_bit = any(boot.glob("kernel7*.img"))
    if is_32_bit or date[0] < FIRST_BOOKWORM:
        raise MienError(f"{boot}: write the card again with 64-bit Raspberry Pi OS Lite (Trixie)")
    return date[0]


def _hooked_user_data(user_data: str, path: Path) -> str:
    try:
        settings = yaml.safe_load(user_data) or {}
        commands = settings.get("bootcmd") or []
        own_commands = [command for command in commands if command != BOOT_COMMAND]
    except (yaml.YAMLError, AttributeError, TypeError, RecursionError) as error:
        # The error would quote the line, which may hold a password.
        raise MienError(f"{path}: not valid cloud-init settings; mend its YAML") from error
    settings["bootcmd"] = [*own_commands, BOOT_COMMAND]
    return "#cloud-config\n" + yaml.safe_dump(settings, sort_keys=False, width=_NEVER_FOLD_LINES)


def _hooked_script(script: str) -> str:
    """At the top, since Bookworm cuts the script off at the line where it removes itself."""
    call = f"sh {HOOK}"
    shebang, *rest = (line for line in script.split("\n") if line != call)
    return "\n".join([shebang, call, *rest])


def _hooked_command_line(command_line: str) -> str:
    own_options = command_line.replace(f" {KERNEL_OPTIONS}", "")
    return f"{own_options} {KERNEL_OPTIONS}\n"

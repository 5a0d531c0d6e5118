"""Taking mien off a device. Standard library only."""

import shutil
from pathlib import Path

from mien.deploy import layout
from mien.deploy.programs import succeeds


def uninstall(*, purge: bool) -> str:
    """Any part may be gone already. Returns what is left, in words."""
    for unit in (layout.SETUP_UNIT, layout.UNIT):
        succeeds("systemctl", "stop", unit.name)
        succeeds("systemctl", "disable", unit.name)
    for file in (layout.SETUP_UNIT, layout.UNIT, layout.SETUP_SCRIPT, layout.COMMAND):
        file.unlink(missing_ok=True)
    succeeds("systemctl", "daemon-reload")
    _remove_folders(layout.HOME, layout.CACHE)
    if not purge:
        return f"removed. {layout.SETTINGS} and {layout.STATE} are kept; --purge removes them too"
    _remove_folders(layout.SETTINGS, layout.STATE)
    succeeds("userdel", layout.USER)
    return "removed, with its settings and all that it stored. Wi-Fi and SSH stay as they are"


def _remove_folders(*folders: Path) -> None:
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)

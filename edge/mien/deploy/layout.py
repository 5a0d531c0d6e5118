"""Where things lie on a device and on its card's boot partition. Standard library only.

Installed boards hold these paths in their units, scripts and links, so none may change.
"""

from pathlib import Path

USER = "mien"
HOME = Path("/opt/mien")
SETTINGS = Path("/etc/mien")
CONFIG = SETTINGS / "mien.toml"
STATE = Path("/var/lib/mien")
EXAMPLES = STATE / "examples"
CACHE = Path("/var/cache/mien")
COMMAND = Path("/usr/local/bin/mien")
UNIT = Path("/etc/systemd/system/mien.service")
SETUP_UNIT = UNIT.with_name("mien-setup.service")
SETUP_SCRIPT = Path("/usr/local/sbin/mien-setup")
# In memory, so that a power cut during a trial brings back the last good release.
TRIAL = Path("/run/mien-trial")
LOCK = Path("/run/mien-install.lock")
SYSTEM_PYTHON = "/usr/bin/python3"

CURRENT_BUNDLE = HOME / "current/bundle.mien"
CURRENT_COMMAND = HOME / "current/program/bin/mien"

CARD_DEVICE_FILE = "mien-device.toml"
CARD_KIT = "mien-kit.pyz"
CARD_BUNDLE = "mien-bundle.mien"
CARD_STATUS = "mien-status.txt"

# A kit, `mien update` and `mien install` hand this on to each other.
STRAND_OPTION = "--strand-examples"
STRAND_HELP = "go on even if the faces from `mien learn` no longer fit; they are kept"
PURGE_HELP = "and its settings, history, alerts and examples"


def firmware_folder() -> Path:
    """A wheel holds firmware_config/ in this package, and a checkout at its top."""
    package = Path(__file__).parent
    if (package / "firmware_config").is_dir():
        return package / "firmware_config"
    return package.parents[2] / "firmware_config"


def firmware_file(name: str) -> Path:
    return firmware_folder() / name


def firmware_bytes(name: str) -> bytes:
    """With Linux's line ends, even from a checkout on Windows."""
    return firmware_file(name).read_text(encoding="utf-8").encode()

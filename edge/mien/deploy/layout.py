"""Where things lie on a device and on its card's boot partition. Standard library only."""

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

CARD_DEVICE_FILE = "mien-device.toml"
CARD_KIT = "mien-kit.pyz"
CARD_BUNDLE = "mien-bundle.mien"
CARD_STATUS = "mien-status.txt"

# apt's picamera2 is compiled against the system's NumPy: Bookworm's on 3.11, Trixie's on 3.13.
NUMPY_BY_PYTHON = {"3.10": "1.26.4", "3.11": "1.24.2", "3.12": "1.26.4", "3.13": "2.2.4"}
KIT_MANIFEST, KIT_BUNDLE = "kit.json", "bundle.mien"
STRAND_OPTION = "--strand-examples"
STRAND_HELP = "go on even if the faces from `mien learn` no longer fit; they are kept"


def firmware_file(name: str) -> Path:
    """A file of firmware_config/: a wheel holds them in this package, a checkout at its top."""
    packaged = Path(__file__).with_name("firmware_config")
    return (packaged if packaged.is_dir() else packaged.parents[3] / "firmware_config") / name


def firmware_bytes(name: str) -> bytes:
    """With Linux's line ends, even from a checkout on Windows."""
    return firmware_file(name).read_text(encoding="utf-8").encode()

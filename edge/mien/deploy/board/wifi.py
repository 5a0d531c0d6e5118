"""Joining a Wi-Fi network through NetworkManager, which both kinds of board use."""

import shutil
import uuid
from pathlib import Path

from mien.common.errors import MienError
from mien.common.files import PRIVATE, write_if_changed
from mien.deploy.device_file import Wifi
from mien.deploy.programs import run, succeeds

PROFILE = Path("/etc/NetworkManager/system-connections/mien.nmconnection")

# 0 retries means for ever. Power saving is off (2): a dozing radio misses the broker's keep-alive.
_NETWORK = """\
[connection]
id=mien
uuid={uuid}
type=wifi
autoconnect-priority=10
autoconnect-retries=0
auth-retries=0
[wifi]
ssid={ssid}
hidden={hidden}
powersave=2
{security}[ipv4]
method=auto
[ipv6]
method=auto
"""
_SECURITY = """\
[wifi-security]
key-mgmt=wpa-psk
psk={password}
"""


def profile_of(wifi: Wifi) -> str:
    """A keyfile, since a password on nmcli's command line would show to every user."""
    escaped_password = wifi.password.replace("\\", "\\\\").replace(" ", "\\s")
    return _NETWORK.format(
        uuid=uuid.uuid5(uuid.NAMESPACE_DNS, "mien"),
        ssid="".join(f"{byte};" for byte in wifi.name.encode()),  # numbers need no escaping
        hidden=str(wifi.hidden).lower(),
        security=_SECURITY.format(password=escaped_password) if wifi.password else "",
    )


def join_wifi(wifi: Wifi) -> None:
    if not shutil.which("nmcli"):
        raise MienError("wifi: this board has no NetworkManager; remove [wifi], and join by hand")
    changed = write_if_changed(PROFILE, profile_of(wifi).encode(), PRIVATE)
    # A Pi's radio stays blocked until it has a country. This fails on a board with no radio.
    succeeds("raspi-config", "nonint", "do_wifi_country", wifi.country)
    run("nmcli", "radio", "wifi", "on")
    run("nmcli", "connection", "reload")
    if changed:  # if the network is not in reach now, NetworkManager goes on trying
        succeeds("nmcli", "--wait", "0", "connection", "up", "id", "mien")

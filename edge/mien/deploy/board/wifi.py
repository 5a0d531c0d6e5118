"""Joining a Wi-Fi network through NetworkManager, which both kinds of board use."""

import shutil
import uuid
from pathlib import Path

from mien.common.errors import MienError
from mien.common.files import write_if_changed
from mien.deploy.device_file import Wifi
from mien.deploy.programs import run, succeeds

PROFILE = Path("/etc/NetworkManager/system-connections/mien.nmconnection")


def profile_of(wifi: Wifi) -> str:
    """A keyfile, since a password on nmcli's command line would show to every user."""
    lines = [
        *("[connection]", "id=mien", f"uuid={uuid.uuid5(uuid.NAMESPACE_DNS, 'mien')}", "type=wifi"),
        "autoconnect-priority=10",
        "autoconnect-retries=0",  # for ever
        "auth-retries=0",
        "[wifi]",
        "ssid=" + "".join(f"{byte};" for byte in wifi.name.encode()),
        f"hidden={str(wifi.hidden).lower()}",
        "powersave=2",  # off: a dozing radio misses the broker's keep-alive
    ]
    if wifi.password:
        escaped = wifi.password.replace("\\", "\\\\").replace(" ", "\\s")
        lines += ["[wifi-security]", "key-mgmt=wpa-psk", f"psk={escaped}"]
    return "\n".join([*lines, "[ipv4]", "method=auto", "[ipv6]", "method=auto", ""])


def join_wifi(wifi: Wifi) -> None:
    if not shutil.which("nmcli"):
        raise MienError("wifi: this board has no NetworkManager; remove [wifi], and join by hand")
    changed = write_if_changed(PROFILE, profile_of(wifi).encode(), 0o600)
    # A Pi's radio stays blocked until it has a country. This fails on a board with no radio.
    succeeds("raspi-config", "nonint", "do_wifi_country", wifi.country)
    run("nmcli", "radio", "wifi", "on")
    run("nmcli", "connection", "reload")
    if changed:  # if the network is not in reach now, NetworkManager goes on trying
        succeeds("nmcli", "--wait", "0", "connection", "up", "id", "mien")

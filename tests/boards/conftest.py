"""Boards for the real installer: Debian under its own systemd, on the host's own processor.

What only Raspberry Pi OS has is stood in for: its boot partition, its first user and the wizard
that holds up a boot until a user is named.
"""

import platform
import shutil
import subprocess
from typing import NamedTuple

import pytest

from debian import Board, debian_root, loopback_only
from mien.capture.source import SAMPLE_CLIP
from mien.deploy.host.kit import pack_kit
from mien.deploy.host.own_wheel import package_files
from mien.deploy.host.wheelhouse import download_wheels
from support import Listener, listening

# No pip and no python3-venv: JetPack has neither.
COMMON = ["systemd-sysv", "dbus", "python3", "sudo", "openssh-server", "network-manager"]
PACKAGES = {"bookworm": COMMON, "trixie": [*COMMON, "cloud-init"]}
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}
AS_ON_A_PI = {
    "etc/hostname": "raspberrypi\n",
    "etc/hosts": "127.0.0.1 localhost\n127.0.1.1 raspberrypi\n",
    "etc/cloud/cloud.cfg.d/99_pi.cfg": "datasource_list: [NoCloud, None]\nusers: []\n"
    "datasource: {NoCloud: {seedfrom: 'file:///boot/firmware/'}}\nnetwork: {config: disabled}\n",
    "etc/systemd/system/userconfig.service": "[Service]\nType=oneshot\nExecStart=sleep infinity\n"
    "[Install]\nWantedBy=multi-user.target\n",
}


@pytest.fixture
def suite():
    """A test's own parameter of this name replaces it."""
    return "bookworm"


@pytest.fixture
def write_kit(suite, tmp_path_factory):
    """Gives a function that writes a kit. `additions` holds code for the ends of its modules."""
    python = PYTHONS[suite]
    paths = download_wheels(python, platform.machine(), tmp_path_factory.mktemp("wheels"))
    wheels = {python: {path.name: path.read_bytes() for path in paths}}

    def write_kit(path, additions=None):
        package = package_files()
        for module, code in (additions or {}).items():
            package[f"mien/{module}"] += f"\n{code}\n".encode()
        path.write_bytes(pack_kit(package, wheels, platform.machine()))
        return path

    return write_kit


@pytest.fixture
def board(suite, write_kit, start, tmp_path):
    """Not booted yet. It takes the network away, so it comes after `write_kit` has fetched all."""
    root = tmp_path / "root"
    clean_root = debian_root(suite, PACKAGES[suite], "--variant=apt")
    subprocess.run(["cp", "-a", clean_root, root], check=True)
    for name, text in AS_ON_A_PI.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    subprocess.run(["chroot", root, "useradd", "-m", "-s", "/usr/sbin/nologin", "pi"], check=True)
    subprocess.run(["systemctl", "-q", "--root", root, "disable", "ssh"], check=True)
    with loopback_only():
        board = Board(root, start)
        yield board
        board.cut_power()
    shutil.rmtree(root)


class World(NamedTuple):
    """What the broker passes on, the settings of a device file, and how ssh logs in."""

    heard: Listener
    settings: dict
    ssh_options: str


@pytest.fixture
def world(board, mosquitto, rtsp_camera, port, tmp_path):
    """A broker, a camera and an SSH key, on the board's own network."""
    play, source = rtsp_camera
    mosquitto()
    play(SAMPLE_CLIP)
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    broker = f"mqtt://127.0.0.1:{port}"
    settings = {
        "source": source,
        "mqtt": {"broker": broker, "username": "me", "password": "hunter2"},
        "ssh": {"key": key.with_suffix(".pub").read_text()},
    }
    ssh_options = (
        f"-F /dev/null -i {key} -o BatchMode=yes -o StrictHostKeyChecking=accept-new"
        f" -o UserKnownHostsFile={tmp_path}/known"
    )
    with listening(broker) as heard:
        yield World(heard, settings, ssh_options)

"""Fetching picamera2 on a Pi's first boot, with the real apt and dpkg in a system of their own.

The packages stand in for Raspberry Pi's, and a script for systemctl. The wizard holds a lock as
long as it runs, and a package cannot be configured meanwhile, as with debconf's.
"""

import hashlib
import os
import subprocess

import pytest

from mien.common.errors import MienError
from mien.deploy.board.pi_camera import PACKAGE, has_picamera2, install_picamera2

DEPENDENCY = "python3-libcamera"
SYSTEMCTL = """#!/bin/sh
case "$1" in
is-enabled) test -e "$DPKG_ROOT/wizard-enabled" ;;
stop) rm -f "$DPKG_ROOT/wizard-running" ;;
start) touch "$DPKG_ROOT/wizard-running" ;;
esac
"""
POSTINST = """#!/bin/sh
test ! -e "$DPKG_ROOT/wizard-running"
"""
APT_FOLDERS = (
    "etc/apt/apt.conf.d",
    "etc/apt/preferences.d",
    "var/cache/apt/archives/partial",
    "var/lib/apt/lists/partial",
    "var/lib/dpkg/updates",
    "var/log/apt",
)


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def build_package(repository, name, depends=""):
    """Returns its entry in the repository's index."""
    control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: a\n"
    if depends:
        control += f"Depends: {depends}\n"
    write(repository / name / "DEBIAN/control", control)
    write(repository / name / "DEBIAN/postinst", POSTINST, 0o755)
    write(repository / name / f"{name}.py", "")
    package = repository / f"{name}.deb"
    subprocess.run(["dpkg-deb", "--build", repository / name, package], check=True)
    content = package.read_bytes()
    sha256 = hashlib.sha256(content).hexdigest()
    return f"{control}Filename: ./{package.name}\nSize: {len(content)}\nSHA256: {sha256}\n\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """The folder that apt and dpkg take for the whole system."""
    root = tmp_path / "root"
    repository = tmp_path / "repository"
    index = build_package(repository, DEPENDENCY) + build_package(repository, PACKAGE, DEPENDENCY)
    write(repository / "Packages", index)
    for folder in APT_FOLDERS:
        (root / folder).mkdir(parents=True)
    write(root / "var/lib/dpkg/status", "")
    write(root / "etc/apt/sources.list", f"deb [trusted=yes] file:{repository} ./\n")
    dpkg_options = f'DPkg::Options {{"--root={root}"; "--log=/dev/null";}};\n'
    write(root / "apt.conf", f'Dir "{root}";\nAPT::Sandbox::User "root";\n{dpkg_options}')
    write(root / "bin/systemctl", SYSTEMCTL, 0o755)
    monkeypatch.setenv("PATH", f"{root / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("APT_CONFIG", str(root / "apt.conf"))
    monkeypatch.setenv("DPKG_ROOT", str(root))
    monkeypatch.setenv("DPKG_ADMINDIR", str(root / "var/lib/dpkg"))
    monkeypatch.setenv("DPKG_FORCE", "script-chrootless,not-root,bad-path")
    return root


def start_wizard(root):
    (root / "wizard-enabled").touch()
    (root / "wizard-running").touch()


def test_it_is_installed_while_the_wizard_waits_and_the_wizard_comes_back(root):
    start_wizard(root)
    assert not has_picamera2()

    install_picamera2()

    assert has_picamera2()
    assert (root / "wizard-running").exists()


@pytest.mark.parametrize("unpacked", [[DEPENDENCY], [PACKAGE], [DEPENDENCY, PACKAGE]])
@pytest.mark.parametrize("state", ["ok unpacked", "reinstreq half-installed"])
def test_an_install_that_a_power_cut_ended_is_finished(root, tmp_path, unpacked, state):
    packages = [tmp_path / f"repository/{name}.deb" for name in unpacked]
    subprocess.run(["dpkg", f"--root={root}", "--log=/dev/null", "--unpack", *packages], check=True)
    status = root / "var/lib/dpkg/status"
    status.write_text(status.read_text().replace("ok unpacked", state))
    write(root / "var/lib/dpkg/updates/0000", "")  # dpkg's journal, by which apt knows of the cut
    assert not has_picamera2()

    install_picamera2()

    assert status.read_text().count("Status: install ok installed") == 2
    assert not (root / "wizard-running").exists()


def test_with_no_network_the_wizard_is_left_alone(root):
    start_wizard(root)
    started_ns = (root / "wizard-running").stat().st_mtime_ns
    write(root / "etc/apt/sources.list", f"deb [trusted=yes] file:{root}/unreachable ./\n")

    with pytest.raises(MienError, match="needs the internet once"):
        install_picamera2()

    assert (root / "wizard-running").stat().st_mtime_ns == started_ns

"""Making the mien that is running, and a device file, the device's own."""

import grp
import logging
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from mien import __version__
from mien.analysis.bundle import DEFAULT_BUNDLE, read_bundle
from mien.common.errors import MienError
from mien.common.files import write_if_changed
from mien.common.strict_toml import read_toml
from mien.deploy import layout
from mien.deploy.board import service
from mien.deploy.board.releases import BUNDLE, PROGRAM, Releases
from mien.deploy.board.self_test import checked_bundle, self_test
from mien.deploy.board.ssh import allow_keys
from mien.deploy.board.wifi import join_wifi
from mien.deploy.device_file import CERTIFICATES, DeviceFile
from mien.deploy.programs import run, succeeds
from mien.learning.lessons import Lessons
from mien.runtime.config import Config

log = logging.getLogger(__name__)
CAMERA_GROUPS = {"video", "render"}


def _add_user() -> None:
    if not succeeds("id", layout.USER):
        home = ("--no-create-home", "--home-dir", layout.STATE)
        run("useradd", "--system", "--user-group", *home, "--shell=/usr/sbin/nologin", layout.USER)
    for group in grp.getgrall():
        if group.gr_name in CAMERA_GROUPS and layout.USER not in group.gr_mem:
            run("usermod", "--append", "--groups", group.gr_name, layout.USER)


def configure(device: DeviceFile) -> None:
    _add_user()
    layout.SETTINGS.mkdir(mode=0o700, exist_ok=True)
    shutil.chown(layout.SETTINGS, "root", layout.USER)
    layout.SETTINGS.chmod(0o2750)  # its files get its group: the service reads them, nobody else
    files = device.as_files(layout.CONFIG.name, without={"wifi", "ssh", "bundle"})
    changes = [write_if_changed(layout.SETTINGS / name, files[name], 0o640) for name in files]
    for name in {*CERTIFICATES.values()} - files.keys():
        (layout.SETTINGS / name).unlink(missing_ok=True)
    if any(changes):
        service.restart_unless_stopped()
    if device.settings.wifi:
        join_wifi(device.settings.wifi)
    if device.settings.ssh:
        allow_keys(device.settings.ssh.key.splitlines())
    os.sync()
    log.info("the device file is installed")


def _write_unit() -> None:
    if (
        write_if_changed(layout.UNIT, layout.firmware_bytes(layout.UNIT.name))
        and service.has_systemd()
    ):
        run("systemctl", "daemon-reload")


def _start_first(releases: Releases, release: Path) -> None:
    _write_unit()
    run("systemctl", "enable", layout.UNIT.name)
    layout.COMMAND.unlink(missing_ok=True)
    layout.COMMAND.symlink_to(layout.HOME / "current" / PROGRAM / "bin/mien")
    os.sync()
    releases.make_current(release)  # last, so that a run which was cut short is done again
    if service.has_systemd() and not succeeds("systemctl", "restart", layout.UNIT.name):
        raise MienError(f"mien is installed, but does not start; {service.SEE_LOG}")


def running_program() -> Path:
    program = Path(sys.prefix).resolve()
    if not program.is_relative_to(layout.HOME.resolve()):
        raise MienError("this mien was not installed from a kit; see docs/devices.md")
    return program


def refuse_to_strand(folder: Path, old_bundle: Path, new_bundle: Path) -> None:
    lost = set(Lessons(folder, read_bundle(new_bundle)).stranded())
    if lost:
        with suppress(MienError):  # a bundle that this mien cannot read excuses none
            lost -= set(Lessons(folder, read_bundle(old_bundle)).stranded())
    if lost:
        raise MienError(
            f"the new networks cannot use {len(lost)} of the lessons from `mien learn`, so nothing"
            f" was updated; add {layout.STRAND_OPTION} to go on. They are kept either way"
        )


def install(bundle: Path | None, may_strand: bool) -> None:
    """With no `bundle`, the kit's own is taken, or else the one that the user chose earlier."""
    program, releases = running_program(), Releases(layout.HOME)
    current, in_kit = releases.current, program / layout.KIT_BUNDLE
    if not layout.CONFIG.exists():
        raise MienError("the first installation needs a device file; name it after the kit")
    if read_toml(layout.CONFIG, Config).bundle:
        raise MienError(f"{layout.CONFIG}: remove `bundle`, and install it with `mien update`")
    if layout.TRIAL.exists():  # of an update that was killed
        service.restart_unless_stopped()
    is_new = current is None or (current / PROGRAM).resolve() != program
    bundle = bundle or (in_kit if is_new and in_kit.exists() else releases.own_bundle)
    content = checked_bundle(bundle) if bundle else None
    release = releases.add_release(program, DEFAULT_BUNDLE, content)
    if release != current:
        if current and not may_strand:
            refuse_to_strand(layout.EXAMPLES, current / BUNDLE, release / BUNDLE)
        log.info("the self-test passes with the bundle %s", self_test(release / BUNDLE))
        if current is None:
            _add_user()
            _start_first(releases, release)
        elif service.has_systemd():
            service.try_out(release, accept=lambda: releases.make_current(release))
        else:
            releases.make_current(release)
    _write_unit()
    releases.prune()
    log.info("mien %s is %s", __version__, "up to date" if release == current else "installed")

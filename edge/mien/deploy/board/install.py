"""Making the mien that is running, with a bundle, the release that the service runs."""

import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from mien import __version__
from mien.analysis.bundle import DEFAULT_BUNDLE, read_bundle
from mien.common.errors import MienError
from mien.common.strict_toml import read_toml
from mien.deploy import layout
from mien.deploy.board import service
from mien.deploy.board.configure import add_service_user, configure
from mien.deploy.board.releases import BUNDLE, Releases
from mien.deploy.board.self_test import self_test
from mien.deploy.bundle_file import checked_bundle
from mien.deploy.device_file import read_device_file
from mien.deploy.manifest import KIT_BUNDLE
from mien.deploy.programs import run, succeeds
from mien.learning.lessons import Lessons
from mien.runtime.config import Config

log = logging.getLogger(__name__)


def install_with_device_file(path: Path, *, may_strand: bool) -> None:
    device = read_device_file(path)
    if settings_must_wait():
        install(device.settings.bundle, may_strand=may_strand)
        configure(device)
    else:
        configure(device)
        install(device.settings.bundle, may_strand=may_strand)
    if service.fails_to_start():
        raise MienError(f"{path} is installed, but mien does not start with it; {service.SEE_LOG}")


def settings_must_wait() -> bool:
    """Whether this mien is to replace another, and can be tried on the installed settings.

    New settings may hold keys that the other does not know, and it must still start if this fails.
    """
    if Releases(layout.HOME).current_program in (None, _running_program()):
        return False
    try:
        _check_installed_settings()
    except MienError:
        return False
    return True


def install(bundle: Path | None, *, may_strand: bool) -> None:
    """With no `bundle`, the kit's own is taken, or else the one that the user chose earlier."""
    program = _running_program()
    releases = Releases(layout.HOME)
    _check_installed_settings()
    if layout.TRIAL.exists():  # of an update that was killed
        service.restart_unless_stopped()
    bundle = bundle or _bundle_to_carry_over(releases, program)
    own_bundle = checked_bundle(bundle) if bundle else None
    release = releases.add_release(program, DEFAULT_BUNDLE, own_bundle)
    is_up_to_date = release == releases.current
    if not is_up_to_date:
        if releases.current and not may_strand:
            refuse_to_strand(layout.EXAMPLES, releases.current / BUNDLE, release / BUNDLE)
        log.info("the self-test passes with the bundle %s", self_test(release / BUNDLE))
        _switch_to(release, releases)
        warn_of_unused_resting_faces(layout.EXAMPLES, release / BUNDLE)
    service.write_unit()
    releases.prune()
    log.info("mien %s is %s", __version__, "up to date" if is_up_to_date else "installed")


def _running_program() -> Path:
    program = Path(sys.prefix).resolve()
    if not program.is_relative_to(layout.HOME.resolve()):
        raise MienError("this mien was not installed from a kit; see docs/devices.md")
    return program


def _check_installed_settings() -> None:
    if not layout.CONFIG.exists():
        raise MienError("the first installation needs a device file; name it after the kit")
    if read_toml(layout.CONFIG, Config).bundle:
        raise MienError(f"{layout.CONFIG}: remove `bundle`, and install it with `mien update`")


def _bundle_to_carry_over(releases: Releases, program: Path) -> Path | None:
    """A kit's bundle counts once, when the kit is new. None stands for the built-in one."""
    from_kit = program / KIT_BUNDLE
    if program != releases.current_program and from_kit.exists():
        return from_kit
    return releases.own_bundle


def refuse_to_strand(folder: Path, old_bundle: Path, new_bundle: Path) -> None:
    """Raises MienError if a lesson fits the old bundle, and not the new one."""
    lost = set(Lessons(folder, read_bundle(new_bundle)).stranded())
    if lost:
        with suppress(MienError):  # if the old bundle cannot be read, all of them count
            lost -= set(Lessons(folder, read_bundle(old_bundle)).stranded())
    if lost:
        raise MienError(
            f"the new networks cannot use {len(lost)} of the lessons from `mien learn`, so nothing"
            f" was updated; add {layout.STRAND_OPTION} to go on. They are kept either way"
        )


def warn_of_unused_resting_faces(folder: Path, bundle: Path) -> None:
    """Only a warning: they never outlast new networks, so a refusal would stop every update."""
    rows = Lessons(folder, read_bundle(bundle)).resting.listed()
    if names := sorted({row.name for row in rows if row.name and not row.is_used}):
        log.warning(
            "the resting face of %s does not fit this release; have it remembered again",
            ", ".join(names),
        )


def _switch_to(release: Path, releases: Releases) -> None:
    if releases.current is None:
        _start_first(release, releases)
    elif service.has_systemd():
        service.try_out(release, accept=lambda: releases.make_current(release))
    else:
        releases.make_current(release)


def _start_first(release: Path, releases: Releases) -> None:
    add_service_user()
    service.write_unit()
    run("systemctl", "enable", service.NAME)
    layout.COMMAND.unlink(missing_ok=True)
    layout.COMMAND.symlink_to(layout.CURRENT_COMMAND)
    os.sync()
    releases.make_current(release)  # last, so that a run which was cut short is done again
    if service.has_systemd() and not succeeds("systemctl", "restart", service.NAME):
        raise MienError(f"mien is installed, but does not start; {service.SEE_LOG}")

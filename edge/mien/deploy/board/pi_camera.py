"""Fetching picamera2, which a Pi camera needs and Raspberry Pi OS Lite lacks."""

from contextlib import suppress

from mien.common.errors import MienError
from mien.deploy.board import wizard
from mien.deploy.programs import run, succeeds

PACKAGE = "python3-picamera2"
_ASK_NOTHING = {"DEBIAN_FRONTEND": "noninteractive"}


def has_picamera2() -> bool:
    """dpkg is asked, because an install that was cut off leaves files that Python would find."""
    return PACKAGE in _packages_that_are("installed")


def install_picamera2() -> None:
    """Also finishes an install that a power cut ended at any step."""
    try:
        run("apt-get", "update", "--error-on=any")
    except MienError as error:
        raise MienError(
            f"a Pi camera needs the internet once, for {PACKAGE}; check [wifi] ({error})"
        ) from error
    with wizard.paused():
        try:
            _finish_earlier_installs()
            _apt_install(PACKAGE)
        except MienError as error:
            raise MienError(f"a Pi camera needs {PACKAGE}, but {error}") from error


def _finish_earlier_installs() -> None:
    """Each step can fail on damage that a later one mends."""
    # apt does nothing until this has run.
    succeeds("dpkg", "--configure", "--pending", variables=_ASK_NOTHING)
    with suppress(MienError):
        _apt_install("--fix-broken", "--no-remove")  # dependencies that were never unpacked
    # apt takes a package that was cut off while unpacking for a whole one.
    _apt_install("--reinstall", *_packages_that_are("half-installed"))


def _apt_install(*arguments: str) -> None:
    options = ("--yes", "--no-install-recommends")
    run("apt-get", "install", *options, *arguments, variables=_ASK_NOTHING)


def _packages_that_are(status: str) -> list[str]:
    listing = run("dpkg-query", "--show", "--showformat=${db:Status-Status} ${binary:Package}\n")
    rows = (line.split() for line in listing.splitlines())
    return [name for its_status, name in rows if its_status == status]

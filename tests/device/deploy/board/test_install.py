"""The order of an update's steps. tests/boards runs the steps themselves, under systemd."""

import sys
from contextlib import nullcontext, suppress

import pytest

from cards import write_device_file
from mien.common.errors import MienError
from mien.deploy import layout
from mien.deploy.board import card, install, service, setup
from mien.deploy.board.releases import Releases

OLD_SETTINGS = 'device = "old"\n'


@pytest.fixture
def steps(tmp_path, monkeypatch):
    """A board whose service runs the program "old". Gives the steps that are then taken on it."""
    monkeypatch.setattr("os.sync", lambda: None)
    monkeypatch.setattr(layout, "HOME", tmp_path / "opt")
    monkeypatch.setattr(layout, "CONFIG", tmp_path / "mien.toml")
    layout.CONFIG.write_text(OLD_SETTINGS)
    releases = Releases(layout.HOME)
    old = releases.add_program("old", lambda _: None)
    releases.make_current(releases.add_release(old, old / "built-in", None))
    taken = []

    def fail_trial(*_, **__):
        taken.append("trial")
        raise MienError("the update did not stay up")

    for module in (install, card):
        monkeypatch.setattr(module, "install", fail_trial)
        monkeypatch.setattr(module, "configure", lambda _: taken.append("settings"))
    return taken


def run_as(program, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(layout.HOME / "programs" / program))


@pytest.mark.parametrize(
    ("program", "installed_settings", "expected"),
    [
        ("new", OLD_SETTINGS, ["trial"]),
        ("new", "not TOML", ["settings", "trial"]),
        ("old", OLD_SETTINGS, ["settings", "trial"]),
    ],
)
def test_a_kit_that_fails_leaves_settings_that_the_old_mien_can_read(
    steps, tmp_path, monkeypatch, program, installed_settings, expected
):
    run_as(program, monkeypatch)
    layout.CONFIG.write_text(installed_settings)
    with suppress(MienError):
        install.install_with_device_file(write_device_file(tmp_path / "a.toml"), may_strand=False)
    assert steps == expected


def test_a_kit_that_fails_on_a_card_leaves_the_device_file_to_the_old_mien(
    steps, tmp_path, monkeypatch
):
    run_as("new", monkeypatch)
    for name in ("take_device_file", "take_update"):  # without root's lock
        monkeypatch.setattr(card, name, getattr(card, name).__wrapped__)
    for name in ("_provide_picamera2", "_await_service"):
        monkeypatch.setattr(setup, name, lambda: None)
    boot = tmp_path / "boot"
    boot.mkdir()
    write_device_file(boot / "mien-device.toml")
    (boot / "mien-kit.pyz").touch()

    assert not setup.set_up(boot)

    assert steps == ["trial"]
    assert {path.name for path in boot.iterdir()} == {"mien-device.toml", "mien-kit.pyz.refused"}


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        ("active", nullcontext()),
        ("inactive", nullcontext()),
        ("activating", pytest.raises(MienError, match="does not start")),
    ],
)
def test_settings_that_stop_the_service_are_no_success(
    steps, tmp_path, monkeypatch, state, outcome
):
    run_as("old", monkeypatch)
    monkeypatch.setattr(install, "install", lambda *_, **__: None)
    monkeypatch.setattr(service, "_property", {"ActiveState": state}.get)
    with outcome:
        install.install_with_device_file(write_device_file(tmp_path / "a.toml"), may_strand=False)
    assert steps == ["settings"]

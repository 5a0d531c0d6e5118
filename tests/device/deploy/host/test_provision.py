import subprocess
import sys

import pytest
import yaml

from cards import (
    AWKWARD_WIFI,
    CARDS,
    COMMAND_LINE,
    fix_up_as_bookworms_initramfs_does,
    write_card,
    write_device_file,
)
from mien.analysis.bundle import DEFAULT_BUNDLE
from mien.deploy.device_file import read_device_file
from mien.deploy.host.boot_hooks import BOOT_COMMAND, HOOK
from mien.deploy.host.kit import pack_kit
from mien.deploy.host.own_wheel import METADATA
from mien.deploy.host.provision import provision
from support import assert_refused, mien


@pytest.fixture
def device_file(tmp_path):
    return write_device_file(tmp_path / "mien-device.toml")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", CARDS)
def test_provisioning_twice_is_provisioning_once(tmp_path, device_file, bare_kit, kind):
    boot = write_card(tmp_path / "boot fs é", kind)
    run = mien("provision", boot, "--kit", bare_kit, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    once = contents(boot)
    provision(boot, device_file, bare_kit)
    assert contents(boot) == once
    assert once["mien-kit.pyz"] == bare_kit.read_bytes()
    assert len([name for name in CARDS[kind] if HOOK.encode() in once[name]]) == 1
    wifi = read_device_file(boot / "mien-device.toml").settings.wifi
    assert (wifi.name, wifi.password) == (AWKWARD_WIFI["name"], AWKWARD_WIFI["password"])
    assert [name for name, content in once.items() if b"hunter2" in content] == ["mien-device.toml"]


@pytest.mark.parametrize(
    ("name", "warnings"),
    [("Caf\u00e9", []), ("My network ", ["wifi.name"]), ("Cafe\u0301", ["wifi.name"])],
)
def test_what_cannot_be_seen_in_a_wifi_name_is_pointed_out(
    tmp_path, bare_kit, caplog, name, warnings
):
    wifi = {"name": name, "password": "hunter2 hunter2", "country": "GB"}
    device_file = write_device_file(tmp_path / "device.toml", wifi=wifi)
    provision(write_card(tmp_path / "boot", "trixie"), device_file, bare_kit)
    assert [message.split()[0] for message in caplog.messages] == warnings


@pytest.mark.parametrize(("python", "machine"), [("3.11", "x86_64"), ("3.10", "aarch64")])
def test_a_kit_for_another_board_is_pointed_out(tmp_path, device_file, caplog, python, machine):
    kit = tmp_path / "kit.pyz"
    kit.write_bytes(pack_kit({METADATA: b"Version: 1"}, {python: {}}, machine))
    provision(write_card(tmp_path / "boot", "trixie"), device_file, kit)
    assert "no kit for Raspberry Pi OS" in caplog.text


def test_imagers_cloud_init_settings_are_kept(tmp_path, device_file, bare_kit):
    boot = write_card(tmp_path / "boot", "trixie-imager")
    expected = yaml.safe_load(CARDS["trixie-imager"]["user-data"])
    expected["bootcmd"].append(BOOT_COMMAND)
    as_notepad_saves_it = {"encoding": "utf-8-sig", "newline": "\r\n"}
    (boot / "user-data").write_text(CARDS["trixie-imager"]["user-data"], **as_notepad_saves_it)
    provision(boot, device_file, bare_kit)
    assert (boot / "user-data").read_bytes().startswith(b"#cloud-config\n")
    assert yaml.safe_load((boot / "user-data").read_bytes()) == expected


def test_imagers_script_is_kept_and_the_step_survives_the_initramfs(
    tmp_path, device_file, bare_kit
):
    boot = write_card(tmp_path / "boot", "bookworm-imager")
    provision(boot, device_file, bare_kit)
    script = (boot / "firstrun.sh").read_text()
    assert script.replace(f"sh {HOOK}\n", "") == CARDS["bookworm-imager"]["firstrun.sh"]
    fix_up_as_bookworms_initramfs_does(boot)
    assert f"\nsh {HOOK}\n" in (boot / "firstrun.sh").read_text()


def test_cloud_init_files_on_a_release_without_it_are_not_relied_on(
    tmp_path, device_file, bare_kit
):
    boot = write_card(write_card(tmp_path / "boot", "trixie-imager"), "bookworm")
    provision(boot, device_file, bare_kit)
    (line,) = (boot / "cmdline.txt").read_text().splitlines()
    assert line.startswith(f"{COMMAND_LINE} systemd.run={HOOK} ")


def test_a_bundle_goes_onto_the_card_and_off_again(tmp_path, device_file, bare_kit):
    boot = write_card(tmp_path / "boot", "trixie")
    provision(boot, write_device_file(tmp_path / "b.toml", bundle=str(DEFAULT_BUNDLE)), bare_kit)
    assert (boot / "mien-bundle.mien").read_bytes() == DEFAULT_BUNDLE.read_bytes()
    provision(boot, device_file, bare_kit)
    assert not (boot / "mien-bundle.mien").exists()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("boot/cmdline.txt", "", "not the boot partition"),
        ("boot/kernel7l.img", "", "64-bit"),
        ("boot/issue.txt", "Raspberry Pi reference 2023-05-03", "64-bit"),
        ("boot/user-data", "#cloud-config\npassword: hunter2: [", "mend its YAML"),
        ("mien-device.toml", "[mqtt]\nbrokr = 'hunter2'", "did you mean broker?"),
        ("kit.pyz", "PK", "not a kit"),
    ],
)
def test_a_refusal_leaves_the_card_as_it_was(tmp_path, device_file, name, content, words):
    boot = write_card(tmp_path / "boot", "trixie")
    (tmp_path / name).write_text(content)
    before = contents(boot)
    run = mien("provision", boot, "--kit", "kit.pyz", cwd=tmp_path)
    assert_refused(run, words)
    assert contents(boot) == before
    assert "hunter2" not in run.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["provision", "."], "mien-device.example.toml there, and fill it in"),
        (["update", "a.zip"], "want a bundle (.mien), a kit (.pyz) or a device file"),
        (["update", "absent.pyz"], "absent.pyz: No such file"),
        (["kit", "--bundle", "absent.mien"], "absent.mien: No such file"),
    ],
)
def test_bad_arguments_get_one_line(tmp_path, arguments, words):
    assert_refused(mien(*arguments, cwd=tmp_path), words)


def test_provisioning_loads_nothing_that_only_linux_has():
    absent = "import sys; sys.modules.update(fcntl=None, pwd=None, grp=None, cv2=None)"
    subprocess.run([sys.executable, "-c", f"{absent}; import mien.cli.provision"], check=True)

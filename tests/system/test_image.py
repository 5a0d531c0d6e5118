"""Images and cards. A loop device is the card, so the flashing tests need root."""

import hashlib
import lzma
import os
import subprocess
import sys
import zipfile

import pytest

from cards import AWKWARD_WIFI, CARDS, write_card, write_device_file
from mien.common.errors import MienError
from mien.deploy.board.bootstrap import read_manifest
from mien.deploy.device_file import read_device_file
from mien.deploy.host.flash import flash, refusal
from mien.deploy.host.provision import HOOK
from support import ROOT, assert_refused, mien

MIB = 1 << 20
BOOT_AT = 8 * MIB


def run(*command, **options):
    return subprocess.run(
        [*map(str, command)], check=True, capture_output=True, text=True, **options
    ).stdout


def stand_in(folder, boot_mib):
    """Raspberry Pi OS's layout: a FAT32 partition at 8 MiB, and then the system's."""
    image, boot = folder / "os.img", write_card(folder / "stock", "trixie")
    with image.open("wb") as file:
        file.seek(BOOT_AT + boot_mib * MIB)
        file.write(b"the system's own partition, untouched".ljust(2 * MIB, b"\0"))
    run(
        "sfdisk",
        image,
        input=f"start=8MiB, size={boot_mib}MiB, type=c\nstart={8 + boot_mib}MiB, type=83\n",
    )
    (boot / "overlays").mkdir()
    (boot / "overlays/README").write_text("overlays")
    drive = ("-i", f"{image}m{BOOT_AT}")
    run("mformat", *drive, "-F", "-T", boot_mib * 2048, "-v", "bootfs", "::")
    run("mcopy", "-s", *drive, *boot.iterdir(), "::")
    return image


@pytest.fixture
def small_image(tmp_path):
    return stand_in(tmp_path, boot_mib=64)


def test_an_image_is_built_as_downloaded_and_reads_back(tmp_path):
    base, built = stand_in(tmp_path, boot_mib=512), tmp_path / "it's $built.img"
    run("xz", "-0", "--keep", base)
    device_file = write_device_file(tmp_path / "hall é.toml")
    run(
        "make", "image", f"BASE={base}.xz", f"DEVICE_FILE={device_file}", f"IMAGE={built}", cwd=ROOT
    )
    assert built.stat().st_mode & 0o777 == 0o600
    with base.open("rb") as before, built.open("rb") as after:
        assert before.read(BOOT_AT) == after.read(BOOT_AT)
        assert before.seek(520 * MIB) == after.seek(520 * MIB)
        assert before.read() == after.read()
    (boot := tmp_path / "read").mkdir()
    run("mcopy", "-s", "-i", f"{built}m{BOOT_AT}", "::*", boot)
    assert (boot / "cmdline.txt").read_text() == CARDS["trixie"]["cmdline.txt"]
    assert HOOK in (boot / "user-data").read_text()
    assert (boot / "overlays/README").exists()
    wifi = read_device_file(boot / "mien-device.toml").settings.wifi
    assert (wifi.name, wifi.password) == (AWKWARD_WIFI["name"], AWKWARD_WIFI["password"])
    wheels = read_manifest(boot / "mien-kit.pyz").wheels
    for python, numpy in {"3.11": "1.24.2-cp311", "3.13": "2.2.4-cp313"}.items():
        assert any(name.startswith(f"numpy-{numpy}") for name in wheels[python])
        assert all(name.endswith(("aarch64.whl", "any.whl")) for name in wheels[python])
    with zipfile.ZipFile(boot / "mien-kit.pyz") as kit:
        own = kit.extract(f"wheels/{wheels['3.11'][0]}", tmp_path)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", own)
    assert (tmp_path / "site/bin/mien").exists()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda content: lzma.compress(content, preset=0)[:-200], "damaged or cut off"),
        (lambda content: content[: 20 * MIB], "damaged or cut off"),
        (lambda content: b"<html>", "not an image of Raspberry Pi OS"),
    ],
)
def test_a_bad_download_is_named_and_leaves_nothing(tmp_path, small_image, bare_kit, spoil, words):
    small_image.write_bytes(spoil(small_image.read_bytes()))
    write_device_file(tmp_path / "mien-device.toml")
    done = mien("image", small_image, "--kit", bare_kit, "--out", "new/a.img", cwd=tmp_path)
    assert (done.returncode, words in done.stderr.splitlines()[-1]) == (1, True), done.stderr
    assert [*(tmp_path / "new").iterdir()] == []


@pytest.fixture
def card(tmp_path):
    """Gives a loop device and the file behind it."""
    (backing := tmp_path / "card").write_bytes(b"holiday photos".ljust(80 * MIB, b"\xff"))
    device = run("losetup", "--find", "--show", backing).strip()
    yield device, backing
    run("losetup", "--detach", device)


def test_a_card_is_shown_and_written_only_after_its_name_is_typed(small_image, card):
    device, backing = card
    command = ["make", "-s", "flash", f"DEVICE={device}", f"IMAGE={small_image}"]
    for answer in ("", "y\n"):
        asked = subprocess.run(command, input=answer, capture_output=True, text=True, cwd=ROOT)
        assert f"{device}: no model, 0.1 GB" in asked.stdout
        assert "nothing was written" in asked.stderr
        assert backing.read_bytes().startswith(b"holiday")
    run(*command, input=f"{device}\n", cwd=ROOT)
    assert backing.read_bytes().startswith(small_image.read_bytes())


def test_a_card_that_loses_data_fails_its_verification(small_image, card, monkeypatch):
    device, backing = card
    fsync = os.fsync

    def sync_and_forget(descriptor):
        fsync(descriptor)
        with backing.open("r+b") as file:
            file.seek(30 * MIB)
            file.write(b"lost")

    monkeypatch.setattr(os, "fsync", sync_and_forget)
    with pytest.raises(MienError, match="does not hold what was written"):
        flash(small_image, type(backing)(device), lambda _: device)


def test_a_mounted_card_is_refused(small_image, card, tmp_path):
    device, backing = card
    run("mkfs.ext4", "-q", device)
    run("mount", "--mkdir", "-o", "ro", device, tmp_path / "mounted")
    try:
        before = hashlib.sha256(backing.read_bytes()).digest()
        assert_refused(mien("flash", small_image, device, input=device), "is mounted at")
        assert hashlib.sha256(backing.read_bytes()).digest() == before
    finally:
        run("umount", device)


READER = {
    **{"name": "/dev/sdb", "type": "disk", "size": 32 * 10**9, "ro": False, "rm": True},
    **{"hotplug": True, "tran": "usb", "mountpoint": None, "parttype": None},
}
BUILT_IN = {"name": "/dev/nvme0n1", "rm": False, "hotplug": False, "tran": "nvme"}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (BUILT_IN, "system disk"),
        ({"children": [READER | {"parttype": "c12a7328-f81f-11d2-ba4b-00a0c93ec93b"}]}, "system"),
        ({"children": [READER | {"children": [READER | {"mountpoint": "/"}]}]}, "mounted at /;"),
        ({"children": [READER | {"mountpoint": "[SWAP]"}]}, "mounted"),
        ({"type": "part"}, "not a whole card"),
        ({"ro": True}, "read-only"),
        ({"size": 0}, "the image needs 3.0"),
    ],
)
def test_what_lsblk_shows_to_be_no_free_card_is_refused(changes, words):
    assert words in refusal(READER | changes, 3 * 10**9)
    assert refusal(READER, 3 * 10**9) is None
    assert refusal(READER | BUILT_IN | {"name": "/dev/mmcblk0", "tran": None}, 3 * 10**9) is None

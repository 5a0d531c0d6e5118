"""Images and cards. A loop device is the card, so the flashing tests need root."""

import hashlib
import io
import lzma
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from cards import AWKWARD_WIFI, CARDS, write_card, write_device_file
from mien.common.errors import MienError
from mien.deploy.device_file import read_device_file
from mien.deploy.host.boot_hooks import HOOK
from mien.deploy.host.flash import flash
from mien.deploy.manifest import OLDEST_GLIBC, OLDEST_LIBSTDCXX, read_manifest
from support import ROOT, assert_refused, mien

MIB = 1 << 20
BOOT_AT = 8 * MIB


def run(*command, **options):
    words = [str(word) for word in command]
    finished = subprocess.run(words, check=True, capture_output=True, text=True, **options)
    return finished.stdout


def stand_in(folder, boot_mib):
    """Raspberry Pi OS's layout: a FAT32 partition at 8 MiB, and then the system's."""
    image = folder / "os.img"
    boot = write_card(folder / "stock", "trixie")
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
    drive = ("-i", f"{image}@@{BOOT_AT}")
    run("mformat", *drive, "-F", "-T", boot_mib * 2048, "-v", "bootfs", "::")
    run("mcopy", "-s", *drive, *boot.iterdir(), "::")
    return image


@pytest.fixture
def small_image(tmp_path):
    return stand_in(tmp_path, boot_mib=64)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """An image as downloaded, and what `make image` builds from it with the real wheels."""
    folder = tmp_path_factory.mktemp("image")
    base = stand_in(folder, boot_mib=512)
    built = folder / "it's $built.img"
    run("xz", "-0", "--keep", base)
    device_file = write_device_file(folder / "hall é.toml")
    settings = (f"BASE={base}.xz", f"DEVICE_FILE={device_file}", f"IMAGE={built}")
    run("make", "image", *settings, cwd=ROOT)
    return base, built


@pytest.fixture(scope="module")
def boot(images, tmp_path_factory):
    """The built image's boot partition, copied out."""
    _, built = images
    folder = tmp_path_factory.mktemp("boot")
    run("mcopy", "-s", "-i", f"{built}@@{BOOT_AT}", "::*", folder)
    return folder


def test_an_image_is_private_and_changes_only_the_boot_partition(images):
    base, built = images
    assert built.stat().st_mode & 0o777 == 0o600
    with base.open("rb") as before, built.open("rb") as after:
        assert before.read(BOOT_AT) == after.read(BOOT_AT)
        before.seek(BOOT_AT + 512 * MIB)
        after.seek(BOOT_AT + 512 * MIB)
        assert before.read() == after.read()


def test_an_image_keeps_the_systems_files_and_gains_the_settings(boot):
    assert (boot / "cmdline.txt").read_text() == CARDS["trixie"]["cmdline.txt"]
    assert HOOK in (boot / "user-data").read_text()
    assert (boot / "overlays/README").exists()
    wifi = read_device_file(boot / "mien-device.toml").settings.wifi
    assert (wifi.name, wifi.password) == (AWKWARD_WIFI["name"], AWKWARD_WIFI["password"])


def test_an_images_kit_has_wheels_for_both_releases_of_the_system(boot, tmp_path):
    wheels = read_manifest(boot / "mien-kit.pyz").wheels
    for python, numpy in {"3.11": "1.24.2-cp311", "3.13": "2.2.4-cp313"}.items():
        assert any(name.startswith(f"numpy-{numpy}") for name in wheels[python])
        assert all(name.endswith(("aarch64.whl", "any.whl")) for name in wheels[python])
    with zipfile.ZipFile(boot / "mien-kit.pyz") as kit:
        own = kit.extract(f"wheels/{wheels['3.11'][0]}", tmp_path)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", own)
    assert (tmp_path / "site/bin/mien").exists()


def newest_version(library, names):
    """Among the names of symbol versions, such as GLIBC_2.34."""
    numbers = [name.removeprefix(f"{library}_") for name in names if name.startswith(f"{library}_")]
    return max(tuple(map(int, number.split("."))) for number in numbers)


def test_the_oldest_board_can_load_every_library_in_the_kit(boot):
    needed = set()
    with zipfile.ZipFile(boot / "mien-kit.pyz") as kit:
        for name in kit.namelist():
            if name.endswith("aarch64.whl"):
                needed |= symbol_versions(zipfile.ZipFile(io.BytesIO(kit.read(name))))
    assert newest_version("GLIBC", needed) <= OLDEST_GLIBC
    assert newest_version("GLIBCXX", needed) <= newest_version("GLIBCXX", [OLDEST_LIBSTDCXX])


def symbol_versions(wheel):
    """Those that the wheel's libraries name in their tables of strings."""
    found = set()
    for name in wheel.namelist():
        if ".so" in name:
            found.update(re.findall(rb"\0(GLIBC(?:XX)?_[\d.]+)(?=\0)", wheel.read(name)))
    return {name.decode() for name in found}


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
    assert done.returncode == 1
    assert words in done.stderr.splitlines()[-1]
    assert [*(tmp_path / "new").iterdir()] == []


@pytest.fixture
def card(tmp_path):
    """Gives a loop device and the file behind it."""
    backing = tmp_path / "card"
    backing.write_bytes(b"holiday photos".ljust(80 * MIB, b"\xff"))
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
        flash(small_image, Path(device), lambda _: device)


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

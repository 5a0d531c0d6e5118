import subprocess
import sys
import zipfile
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from mien.deploy.host.wheelhouse import LITERT, NUMPY_BY_PYTHON, OPENCV, download_wheels
from support import assert_refused, mien


def test_a_kit_with_one_wrong_byte_is_refused(tmp_path, bare_kit):
    content = bytearray(bare_kit.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "kit.pyz").write_bytes(content)
    assert_refused(mien("update", tmp_path / "kit.pyz"), "kit.pyz", "wrong checksum")


def test_a_kit_starts_with_the_standard_library_alone(bare_kit):
    without_site_packages = [sys.executable, "-I", "-S"]
    run = subprocess.run([*without_site_packages, bare_kit, "--help"], capture_output=True)
    assert b"--uninstall" in run.stdout, run.stderr


def test_a_kit_holds_the_bundle_the_face_models_and_the_unit(bare_kit):
    with zipfile.ZipFile(bare_kit) as kit:
        (wheel,) = (name for name in kit.namelist() if name.endswith(".whl"))
        names = zipfile.ZipFile(kit.open(wheel)).namelist()
    assert "mien/data/default.mien" in names
    assert "mien/analysis/face/models/LICENSE" in names
    assert "mien/deploy/firmware_config/mien.service" in names


def write_wheel(folder, name, version, needs=None):
    """An empty one, which pip takes for that package."""
    stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    if needs:
        metadata += f"Requires-Dist: {needs}\n"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A folder that is pip's only source, with the oldest version of all that mien needs."""
    folder = tmp_path / "index"
    folder.mkdir()
    for requirement in map(Requirement, requires("mien")):
        for limit in requirement.specifier:
            if limit.operator in (">=", "=="):
                write_wheel(folder, requirement.name, limit.version)
    write_wheel(folder, "numpy", NUMPY_BY_PYTHON["3.10"])
    write_wheel(folder, "opencv-python-headless", OPENCV)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", folder.as_uri())
    return folder


def test_a_kit_takes_all_that_the_board_needs_and_no_litert_that_is_untried(index, tmp_path):
    write_wheel(index, "ai-edge-litert", LITERT, needs="for-old-python; python_version < '3.11'")
    write_wheel(index, "ai-edge-litert", "99.0")
    write_wheel(index, "for-old-python", "1.0")

    wheels = download_wheels("3.10", "aarch64", tmp_path / "wheels")

    versions = dict(parse_wheel_filename(wheel.name)[:2] for wheel in wheels)
    always_needed = [r.name for r in map(Requirement, requires("mien")) if r.marker is None]
    assert str(versions["ai-edge-litert"]) == LITERT
    assert versions.keys() >= {"tomli", "for-old-python", *map(canonicalize_name, always_needed)}
    assert "torch" not in versions

"""mien as users get it, on the oldest libraries that a supported board has."""

import subprocess
import sys

import pytest

from mien.deploy.host.provision import FIRST_BOOT_FILES
from support import ROOT

OLDEST = (
    ["numpy==1.24.2", "opencv-python-headless==4.11.0.86"] if sys.version_info < (3, 12) else []
)

PICTURE_TESTS = (
    "capture/test_files.py",
    "capture/test_images.py",
    "capture/test_videos.py",
    "analysis/expression",
    "analysis/test_bundle.py",
)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    wanted = f"mien[test] @ git+file://localhost{ROOT}"  # an older pip insists on a host
    install = [folder / "bin/pip", "install", "--quiet", wanted, *OLDEST]
    subprocess.run(install, check=True)
    return folder


def test_an_install_from_git_runs_outside_the_checkout(installed):
    run = subprocess.run(
        [installed / "bin/mien", "demo", "--fast"], cwd=installed, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.index("alert start") < run.stdout.index("alert end")
    assert not [*installed.glob("lib/*/site-packages/torch")]
    assert [*installed.glob("lib/*/site-packages/mien/analysis/face/models/LICENSE")]
    packaged = installed.glob("lib/*/site-packages/mien/deploy/firmware_config/*")
    assert {*FIRST_BOOT_FILES, "mien.service"} < {path.name for path in packaged}


def test_the_oldest_libraries_pass_the_picture_tests(installed):
    tests = [ROOT / "tests/device" / name for name in PICTURE_TESTS]
    run = subprocess.run(
        [installed / "bin/pytest", "-q", *tests], cwd=installed, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout

"""What passes between this mien and the first release during an update, or on the way back."""

import io
import json
import os
import subprocess
import sys
import zipfile

import pytest

import released
from cards import write_device_file
from mien.deploy.device_file import read_device_file
from mien.runtime.supervisor import Condition
from support import mien


@pytest.fixture(scope="module")
def in_the_release(tmp_path_factory):
    """Gives a function that runs Python with the release's own source, and returns its output."""
    folder = tmp_path_factory.mktemp("release")
    archive = released.from_history("archive", "--format=zip", "-0", released.COMMIT, "edge")
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
    environment = os.environ | {"PYTHONPATH": str(folder / "edge")}

    def run(code, *arguments):
        command = [sys.executable, "-c", f"import sys; from pathlib import Path; {code}"]
        done = subprocess.run([*command, *arguments], env=environment, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode().strip()

    return run


def test_the_releases_mien_update_accepts_a_new_kit(in_the_release, bare_kit):
    code = "from mien.device.bootstrap import *; print(read_manifest(Path(sys.argv[1])).machine)"
    assert in_the_release(code, bare_kit) == "aarch64"


def test_each_reads_the_others_status_line(in_the_release):
    theirs = in_the_release(
        "from mien.supervisor import *; print(Condition(CAMERA_WORKS, BROKER_WORKS))"
    )
    condition = Condition.parse(theirs)
    assert condition.working == {"camera", "broker"}
    assert str(condition) == theirs


def test_the_release_reads_the_settings_that_this_mien_installs(in_the_release, tmp_path):
    device = read_device_file(write_device_file(tmp_path / "device.toml"))
    (content,) = device.as_files("mien.toml", without={"wifi", "ssh"}).values()
    (tmp_path / "mien.toml").write_bytes(content)
    code = "from mien.config import *; from mien.strict_toml import *"
    code += "; print(read_toml(Path(sys.argv[1]), Config).mqtt.password)"
    assert in_the_release(code, tmp_path / "mien.toml") == "hunter2"


def test_the_release_opens_the_outbox_that_a_trial_leaves(in_the_release, story, broker, tmp_path):
    state = released.copy("state", tmp_path)
    run = mien("run", "--fast", f"--source={story}", f"--state-dir={state}", f"--broker={broker}")
    assert run.returncode == 0, run.stderr
    stored = json.loads((state / "outbox.json").read_text())["recent"]
    code = "from mien.publish.outbox import *"
    code += "; print(len(Outbox(Path(sys.argv[1])).view().recent))"
    assert in_the_release(code, state / "outbox.json") == str(len(stored))
    assert len(stored) == 6  # the release's three events, the end of its open alert, and two more

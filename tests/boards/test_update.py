"""Updates that work, fail or are cut off, also on a board that runs the first release."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import zipfile
from typing import NamedTuple

import pytest

import released
from cards import write_device_file
from mien.analysis.bundle import DEFAULT_BUNDLE
from mien.capture.source import SAMPLE_CLIP
from support import ROOT, wait_until, with_other_features

# What a faulty kit adds to the ends of its modules.
SEES_NOTHING = {
    "analysis/pipeline.py": "step = Pipeline.step\n"
    "Pipeline.step = lambda self, frame, t: step(self, 0 * frame, t)"
}
DIES_SOON = {"cli/run.py": "import signal\nsignal.alarm(10)"}
MISSES_THE_BROKER = {
    "cli/run.py": "from paho.mqtt.client import Client\nconnect = Client.connect\n"
    "Client.connect = lambda self, host, port, *rest: connect(self, host, 1, *rest)"
}


class Release(NamedTuple):
    python: str
    bundle_sha256: str


def running_release(board):
    """What the service runs, once it has reached the broker."""

    def is_up():
        is_running = board.service_property("SubState") == "running"
        return is_running and "is connected" in board.service_property("StatusText")

    wait_until(is_up)
    words = board.output(f"cat /proc/{board.service_property('MainPID')}/cmdline").split("\0")
    bundle = words[words.index("--bundle") + 1]
    return Release(words[0], board.output(f"sha256sum {bundle}").split()[0])


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def with_another_hash(path):
    shutil.copy(DEFAULT_BUNDLE, path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = b"the same models, in a file with another hash"
    return path


def install(board, world):
    """Boots the board, and installs the kit that lies in its home folder."""
    write_device_file(board.home / "hall.toml", **world.settings | {"wifi": None})
    board.boot()
    board.output("cd /root; python3 kit.pyz hall.toml")
    return running_release(board)


@pytest.fixture
def first(board, world, write_kit):
    """The release of a board on which this mien was just installed."""
    write_kit(board.home / "kit.pyz")
    return install(board, world)


def test_a_power_cut_during_a_trial_brings_the_last_release_back(board, first, start):
    bundle = with_another_hash(board.home / "new.mien")
    updated = Release(first.python, sha256(bundle))

    update = start(*board.command("mien update /root/new.mien"))
    wait_until(lambda: board.run("test -f /run/mien-trial").returncode == 0)
    assert running_release(board) == updated
    board.cut_power()
    assert update.wait() != 0
    board.boot()
    assert running_release(board) == first

    board.output("mien update /root/new.mien")
    assert running_release(board) == updated


def test_a_faulty_kit_is_refused_and_the_last_release_runs_again(board, first, write_kit):
    faults = {
        "self-test": SEES_NOTHING,
        "did not stay up": DIES_SOON,
        "does worse": MISSES_THE_BROKER,
    }
    for words, additions in faults.items():
        write_kit(board.home / "bad.pyz", additions)
        refused = board.run("mien update /root/bad.pyz")
        assert refused.returncode == 1
        assert words in refused.stderr
        assert running_release(board) == first


def test_an_update_that_would_strand_a_lesson_needs_the_option(board, world, first):
    def labels_heard():
        faces = world.heard.latest("state").get("faces", [])
        return [face["expression"]["label"] for face in faces if face["expression"]]

    shutil.copy(SAMPLE_CLIP, board.home)
    board.output("mien learn contempt /root/sample.mp4")
    wait_until(lambda: "contempt" in labels_heard())
    with_other_features(board.home / "other.mien")

    assert "--strand-examples" in board.run("mien update /root/other.mien").stderr
    assert running_release(board) == first
    board.output("mien update --strand-examples /root/other.mien")
    assert "does not fit" in board.output("mien learn --list")


def play_the_playbook(file, world):
    """On the one board, under the names a, b and c."""
    folder = file.parent
    (folder / "hosts").write_text("".join(f"{name} ansible_host=127.0.0.1\n" for name in "abc"))
    options = ["-i", "hosts", "-u", "pi", "--ssh-common-args", world.ssh_options]
    playbook = ROOT / "firmware_config/update.yml"
    variables = {"PWD": str(folder), "HOME": str(folder), "LC_ALL": "C.UTF-8"}
    return subprocess.run(
        ["ansible-playbook", *options, playbook, "-e", f"file={file.name}"],
        cwd=folder,
        env=os.environ | variables | {"ANSIBLE_SSH_ARGS": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def test_the_playbook_stops_at_a_failure_and_keeps_an_own_bundle(
    board, world, first, write_kit, tmp_path
):
    bundle = with_another_hash(board.home / "own.mien")
    board.output("mien update /root/own.mien")

    (tmp_path / "cut.mien").write_bytes(bundle.read_bytes()[:9999])
    stopped = play_the_playbook(tmp_path / "cut.mien", world)
    assert stopped.returncode == 2
    assert "not a bundle" in stopped.stdout, stopped.stdout + stopped.stderr
    assert "[b]" not in stopped.stdout

    done = play_the_playbook(write_kit(tmp_path / "new.pyz", {"cli/run.py": "# newer"}), world)
    assert done.returncode == 0, done.stdout
    assert "[c]" in done.stdout
    board.cut_power()
    board.boot()
    now = running_release(board)
    assert now.python != first.python
    assert now.bundle_sha256 == sha256(bundle)
    assert board.output("ls /opt/mien").split() == ["current", "programs", "releases"]
    assert len(board.output("ls -d /opt/mien/programs/* /opt/mien/releases/*").split()) == 2


@pytest.fixture(scope="module")
def released_kit(tmp_path_factory):
    """Made by the first release itself."""
    folder = tmp_path_factory.mktemp("released")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    source = f"mien @ git+file://localhost{ROOT}@{released.COMMIT}"
    for command in (
        ["bin/pip", "install", "--quiet", "--no-compile", source],
        ["bin/mien", "kit", "--python=3.11", f"--machine={platform.machine()}", "kit.pyz"],
    ):
        subprocess.run(command, cwd=folder, env=environment, check=True)
    return folder / "kit.pyz"


def test_the_first_release_is_updated_and_can_be_put_back(released_kit, board, world, write_kit):
    shutil.copy(released_kit, board.home / "kit.pyz")
    old = install(board, world)
    released.copy("examples", board.root / "var/lib/mien")
    board.output("chown -R mien: /var/lib/mien")
    lessons = board.output("mien learn --list")

    # With a key that the release does not know.
    mqtt = world.settings["mqtt"] | {"state": True}
    write_device_file(board.home / "new.toml", **world.settings | {"wifi": None, "mqtt": mqtt})
    write_kit(board.home / "bad.pyz", DIES_SOON)
    assert "did not stay up" in board.run("cd /root; python3 bad.pyz new.toml").stderr
    assert running_release(board) == old

    write_kit(board.home / "new.pyz")
    board.output("mien update /root/new.pyz")
    assert running_release(board).python != old.python
    assert running_release(board).bundle_sha256 == sha256(DEFAULT_BUNDLE)
    assert board.service_property("KillMode") == "mixed"
    assert "does not fit" not in board.output("mien learn --list")

    board.output("mien update /root/kit.pyz")
    assert running_release(board) == old
    assert board.output("mien learn --list") == lessons
    assert board.output("find /var/lib/mien -name '*damaged*' -o -user root") == ""

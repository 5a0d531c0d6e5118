import itertools
import stat
import subprocess
import sys

from mien.deploy.board.releases import Releases

# Installs a program and a bundle, and dies just before its Nth change to the disk.
UPDATE = """
import itertools, os, sys
from pathlib import Path
from mien.deploy.board.releases import Releases

home, name, dies_at = sys.argv[1:]
changes = itertools.count(1)
WRITES = {"open", "os.mkdir", "os.symlink", "os.rename", "os.remove", "os.rmdir"}

def die_when_due(event, _):
    if event in WRITES and next(changes) == int(dies_at):
        os._exit(9)

def fill(venv):
    (venv / "a").write_text(name)
    (venv / "b").write_text(name)

os.sync = lambda: None  # it would wait for every disk of this machine
sys.addaudithook(die_when_due)
releases = Releases(Path(home))
program = releases.add_program(name, fill)
releases.make_current(releases.add_release(program, program / "a", name.encode()))
releases.prune()
"""


def update(home, name, dies_at=0):
    return subprocess.run([sys.executable, "-c", UPDATE, home, name, str(dies_at)]).returncode


def installed(home):
    return {(home / "current" / n).read_text() for n in ("program/a", "program/b", "bundle.mien")}


def test_dying_at_any_step_leaves_one_release_whole_and_the_next_try_works(tmp_path):
    outcomes = []
    assert update(tmp_path, "v0") == 0
    for step in itertools.count(1):
        old = f"v{step - 1}"
        new = f"v{step}"
        status = update(tmp_path, new, dies_at=step)
        if status == 0:
            break
        assert status == 9
        (left,) = installed(tmp_path)
        outcomes.append({old: "old", new: "new"}[left])
        assert update(tmp_path, new) == 0
        assert installed(tmp_path) == {new}
        assert len([*tmp_path.glob("programs/*"), *tmp_path.glob("releases/*")]) == 2
    assert [outcome for outcome, _ in itertools.groupby(outcomes)] == ["old", "new"]


def test_only_a_bundle_that_the_user_chose_is_carried_over(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sync", lambda: None)
    releases = Releases(tmp_path)
    program = releases.add_program("a", lambda venv: (venv / "built-in").write_text("a"))
    releases.make_current(releases.add_release(program, program / "built-in", None))
    assert releases.own_bundle is None
    releases.make_current(releases.add_release(program, program / "built-in", b"mine"))
    assert releases.own_bundle.read_bytes() == b"mine"
    assert releases.own_bundle.stat().st_mode & stat.S_IROTH  # root writes it, the service reads it

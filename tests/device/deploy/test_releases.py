import itertools
import subprocess
import sys

from mien.deploy.board.releases import Releases

# Installs a program and a bundle, and dies just before its Nth change to the disk.
UPDATE = """
import itertools, os, sys
from pathlib import Path
from mien.deploy.board.releases import Releases

home, name, dies_at = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
changes, os.sync = itertools.count(1), lambda: None
WRITES = {"open", "os.mkdir", "os.symlink", "os.rename", "os.remove", "os.rmdir"}
sys.addaudithook(lambda event, _: event in WRITES and next(changes) == dies_at and os._exit(9))
releases = Releases(home)
program = releases.add_program(name, lambda venv: [(venv / f).write_text(name) for f in "ab"])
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
        old, new = f"v{step - 1}", f"v{step}"
        if (code := update(tmp_path, new, step)) == 0:
            break
        (left,) = installed(tmp_path)
        outcomes.append({old: "old", new: "new"}[left])
        assert (code, update(tmp_path, new), installed(tmp_path)) == (9, 0, {new})
        assert len([*tmp_path.glob("*s/*")]) == 2
    assert [outcome for outcome, _ in itertools.groupby(outcomes)] == ["old", "new"]


def test_only_a_bundle_that_the_user_chose_is_carried_over(tmp_path):
    releases = Releases(tmp_path)
    program = releases.add_program("a", lambda venv: (venv / "built-in").write_text("a"))
    releases.make_current(releases.add_release(program, program / "built-in", None))
    assert releases.own_bundle is None
    releases.make_current(releases.add_release(program, program / "built-in", b"mine"))
    assert releases.own_bundle.read_bytes() == b"mine"

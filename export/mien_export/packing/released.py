"""The bundles of the first release, exported again by its own code from the git history."""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mien.analysis.bundle import Bundle, read_bundle
from mien.common.errors import MienError

log = logging.getLogger(__name__)
RELEASE = "f6660b2"
# Those whose weights came with the release, so that anybody may have lessons made with them.
RELEASED_RECIPES = ("default", "tiny", "accurate")
_REPOSITORY = Path(__file__).parents[3]


def released_bundle(name: str, cache: Path) -> Bundle:
    dist = cache.absolute() / RELEASE
    path = dist / f"{name}.mien"
    if not path.exists():
        log.info("exporting %s as %s did", name, RELEASE)
        with tempfile.TemporaryDirectory() as tree:
            _check_out(tree)
            command = [sys.executable, "-m", "mien_export", "export", f"--recipe={name}"]
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(["edge", "export"])}
            subprocess.run([*command, f"--dist={dist}"], cwd=tree, env=environment, check=True)
    return read_bundle(path)


def _check_out(folder: str) -> None:
    command = ["git", "archive", RELEASE, "edge", "export"]
    archive = subprocess.run(command, cwd=_REPOSITORY, capture_output=True, check=False)
    if archive.returncode:
        raise MienError(f"want a clone whose history holds {RELEASE}; try `git fetch --unshallow`")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)

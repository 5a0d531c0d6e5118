"""What the first release of mien stored for its users. Every later mien must open it whole.

That release wrote these files, or accepted them where users write them. Never edit them.

state/       an outbox with one whole alert and one open alert, none of it delivered
mien.toml    a config with every key
card/        a device file and its certificate, as `mien provision` put them on a card
examples/    a lesson of neutral faces without pictures, and one of fearful faces with them
results/     from `mien analyze interviews --out results --fps 1`, on the built-in clip
"""

import shutil
import subprocess
from pathlib import Path

import pytest

COMMIT = "f6660b2"
FOLDER = Path(__file__).parent
NEUTRAL_LESSON = "a21b45ecc2"
FEAR_LESSON_WITH_PICTURES = "44aeac55a4"
# Where in the built-in clip their faces come from.
NEUTRAL_LESSON_SPAN_S = (1.0, 4.0)
FEAR_LESSON_SPAN_S = (16.0, 19.0)


def copy(name: str, folder: Path) -> Path:
    """A copy of one of the folders above, which a test is free to change."""
    return Path(shutil.copytree(FOLDER / name, folder / name))


def from_history(*git_arguments: str) -> bytes:
    """What a git command prints. Skips the test in a checkout that lacks the release."""
    git = ["git", "-C", str(FOLDER.parents[1])]
    has_release = shutil.which("git") and (
        subprocess.run([*git, "cat-file", "-e", COMMIT], capture_output=True).returncode == 0
    )
    if not has_release:
        pytest.skip(f"this needs git, and a clone whose history holds {COMMIT}")
    return subprocess.run([*git, *git_arguments], capture_output=True, check=True).stdout


def bundle(folder: Path) -> Path:
    """Writes the release's built-in bundle into `folder`."""
    path = folder / "released.mien"
    path.write_bytes(from_history("show", f"{COMMIT}:edge/mien/data/default.mien"))
    return path

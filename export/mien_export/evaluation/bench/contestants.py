"""Who takes part, and how one of them is started."""

from dataclasses import dataclass
from pathlib import Path

from mien_export.evaluation.bench import scripts

Command = list[str | Path]


@dataclass(frozen=True)
class Mien:
    """An installed mien. `interpreter` starts the Python of its venv."""

    interpreter: Command
    bundle: Path | None = None

    def command(self, *arguments: str | Path) -> Command:
        options = [f"--bundle={self.bundle}"] if self.bundle else []
        return [*self.interpreter, "-m", "mien", *arguments, *options]

    def script(self, name: str, *arguments: str | Path) -> Command:
        bundles = [self.bundle] if self.bundle else []
        return [*script(self.interpreter, name, *arguments), *bundles]


@dataclass(frozen=True)
class Contestants:
    """The peers want other libraries than mien, and than each other, so each has its own venv."""

    mien: Mien
    other_mien: Mien | None
    fer: Command
    mediapipe: Command


def script(interpreter: Command, name: str, *arguments: str | Path) -> Command:
    return [*interpreter, scripts.FOLDER / name, *arguments]

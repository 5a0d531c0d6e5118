"""Reads the benchmark's options, and runs its parts."""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from mien.capture.source import SAMPLE_CLIP
from mien.cli.terminal import exit_on_signal, log_to_stderr
from mien.common.errors import MienError
from mien_export.evaluation.bench.contestants import Contestants, Mien
from mien_export.evaluation.bench.frames import time_compression, time_frames
from mien_export.evaluation.bench.inputs import Files
from mien_export.evaluation.bench.jobs import Jobs
from mien_export.evaluation.bench.live import time_run

log = logging.getLogger("mien_export")

# In the data folder. Both clips show a genuine expression at 30 frames a second, with the head
# moving. The first is the one that speed is worked on with; the others are kept for reporting.
FRAMES_CLIP = "pedfe/40_fg_1.mp4"
JOBS_CLIP = "pedfe/16_pg_2.mp4"
PHOTOS = "pointing04"


def _path(text: str) -> Path:
    """Absolute, since the jobs run elsewhere. Not resolved: a venv's Python is a link."""
    return Path(text).expanduser().absolute()


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m mien_export.evaluation.bench")
    parser.add_argument("--parts", default="", help="with commas between them (default: all)")
    parser.add_argument("--data", type=_path, help="the folder of data sets")
    parser.add_argument("--source", type=_path, help="a clip to use for all parts")
    parser.add_argument("--bundle", type=_path)
    parser.add_argument("--beside", type=_path, help="the venv of another mien")
    for name in ("mien", "fer", "mediapipe"):
        parser.add_argument(f"--{name}", type=_path, required=True, help="its venv")
    return parser.parse_args()


def _contestants(options: argparse.Namespace) -> Contestants:
    other_mien = None
    if options.beside:
        if not (options.beside / "bin/mien").is_file():
            raise MienError(f"BESIDE: want a venv with mien in it, and {options.beside} is none")
        # With -E, a PYTHONPATH cannot put this mien in the other's place.
        other_mien = Mien([options.beside / "bin/python", "-E"])
    return Contestants(
        mien=Mien([options.mien / "bin/python"], options.bundle),
        other_mien=other_mien,
        fer=[options.fer / "bin/python"],
        mediapipe=[options.mediapipe / "bin/python"],
    )


def _clip(options: argparse.Namespace, in_data: str) -> Path:
    if options.source:
        return Path(options.source)
    return options.data / in_data if options.data else SAMPLE_CLIP


def _time_stages(mien: Mien, clip: Path) -> None:
    print(flush=True)
    if subprocess.run(mien.command("bench", f"--source={clip}")).returncode != 0:
        raise MienError("`mien bench` failed")


def _parts(options: argparse.Namespace, folder: Path) -> dict[str, Callable[[], None]]:
    contestants = _contestants(options)
    frames_clip = _clip(options, FRAMES_CLIP)
    photo_folder = options.data / PHOTOS if options.data else None
    files = Files(folder, _clip(options, JOBS_CLIP), photo_folder)
    jobs = Jobs(contestants, files)
    return {
        "stages": lambda: _time_stages(contestants.mien, options.source or SAMPLE_CLIP),
        "frames": lambda: time_frames(contestants, frames_clip, folder),
        "compression": lambda: time_compression(frames_clip),
        "run": lambda: time_run(contestants, files, jobs),
        "analyze": jobs.time_analyze,
        "pipeline": jobs.time_pipeline,
        "learn": jobs.time_learn,
    }


def _run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="mien-bench-") as folder:
        parts = _parts(options, Path(folder))
        chosen = options.parts.lower().replace(",", " ").split() or list(parts)
        if not set(chosen) <= parts.keys():
            raise MienError(f"PARTS: want some of {', '.join(parts)}")
        for name in chosen:
            parts[name]()


def main() -> int:
    options = _parse()
    log_to_stderr("mien", "mien_export")
    exit_on_signal()
    # Every contestant inherits these. A checkout must not pay for compiling itself at each start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    try:
        _run(options)
    except MienError as error:
        log.error("%s", error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

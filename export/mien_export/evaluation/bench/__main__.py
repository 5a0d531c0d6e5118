"""Times the contestants in turns, and prints the table and the ratios."""

import argparse
import itertools
import logging
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from mien.analysis.bundle import read_bundle
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP
from mien.cli.terminal import log_to_stderr
from mien.common.arrays import Floats, Pixels
from mien.common.errors import MienError
from mien.runtime.profile import Stopwatch
from mien_export.evaluation.bench.runners import FPS, Runner, mien_runner, peer_runner, uncompressed

log = logging.getLogger("mien_export")
WIDTH_PX, HEIGHT_PX = 640, 360
TURNS, FRAMES_A_TURN = 20, FPS
STARTS = 3
# A genuine expression at 30 frames a second, with the head moving.
REAL_CLIP = "pedfe/40_fg_1.mp4"


def _frames(source: Path) -> Pixels:
    """Played forward and back for as long as it takes, so that there is no cut."""
    count, pictures = (TURNS + 1) * FRAMES_A_TURN, []
    for frame in itertools.islice(read_frames(source), count):
        height_px, width_px, _ = frame.pixels_bgr.shape
        scale = min(WIDTH_PX / width_px, HEIGHT_PX / height_px)
        small = cv2.resize(frame.pixels_bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        pictures.append(
            np.pad(small, ((0, HEIGHT_PX - len(small)), (0, WIDTH_PX - small.shape[1]), (0, 0)))
        )
    return np.array([*itertools.islice(itertools.cycle(pictures + pictures[-2:0:-1]), count)])


def _in_turns(runners: dict[str, Runner]) -> dict[str, Floats]:
    """(turns, frames, 2): milliseconds, and faces. The first turn warms up, and is left out."""
    turns = [
        {name: run(first, first + FRAMES_A_TURN) for name, run in runners.items()}
        for first in range(0, (TURNS + 1) * FRAMES_A_TURN, FRAMES_A_TURN)
    ]
    return {name: np.array([turn[name] for turn in turns[1:]]) * (1000, 1) for name in runners}


def _with_its_floor(run: Runner, floors_ms: list[float]) -> Runner:
    def watched(first: int, last: int) -> list[tuple[float, int]]:
        with (watch := Stopwatch()).watching_models():
            measured = run(first, last)
        floors_ms.append(1000 * sum(watch.model_s.values()) / (last - first))
        return measured

    return watched


def _start_s(python: Path, name: str, frames_file: Path) -> float:
    started_s = time.perf_counter()
    with peer_runner(python, name, frames_file) as run:
        run(0, 1)
        return time.perf_counter() - started_s


def _print_results(found: dict[str, Floats], floor_ms: Floats) -> None:
    print(
        f"{'ms a frame':<26}{'mean':>8}{'turns, 10th to 90th':>22}"
        f"{'median':>9}{'99th':>8}{'faces':>7}"
    )
    for name, measured in found.items():
        times_ms, (low, high) = (
            measured[..., 0],
            np.percentile(measured[..., 0].mean(axis=1), [10, 90]),
        )
        print(
            f"{name:<26}{times_ms.mean():>8.2f}{f'{low:.2f} to {high:.2f}':>22}"
            f"{np.median(times_ms):>9.2f}"
            f"{np.percentile(times_ms, 99):>8.2f}{measured[..., 1].mean():>7.2f}"
        )
    print(f"{'the floor: model calls':<26}{floor_ms.mean():>8.2f}\n")
    turns = {name: measured[..., 0].mean(axis=1) for name, measured in found.items()}
    turns |= {"the floor": floor_ms, "mien less the floor": turns["mien"] - floor_ms}
    pairs = [("mien", other) for other in ("fer", "MediaPipe", "the floor", "uncompressed")]
    pairs += [
        ("mien less the floor", "MediaPipe"),
        *((name, "mien") for name in found if name.startswith("mien,")),
    ]
    for over, under in pairs:
        low, high = np.percentile(turns[over] / turns[under], [10, 90])
        print(
            f"{f'{over} / {under}':<34}{turns[over].mean() / turns[under].mean():>6.3f}"
            f"   ({low:.3f} to {high:.3f})"
        )


def compare(source: Path, pythons: dict[str, Path]) -> None:
    frames, bundle, rng = _frames(source), read_bundle(), np.random.default_rng(0)
    floors_ms: list[float] = []
    wall = cv2.GaussianBlur(frames[0], (0, 0), 40)
    noise = itertools.cycle(rng.integers(0, 8, (7, *wall.shape), dtype=np.uint8))
    with ExitStack() as stack:
        frames_file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "frames.npy"
        np.save(frames_file, frames)
        runners = {
            "mien": _with_its_floor(mien_runner(bundle, frames), floors_ms),
            "fer": stack.enter_context(peer_runner(pythons["fer"], "fer", frames_file)),
            "MediaPipe": stack.enter_context(
                peer_runner(pythons["mediapipe"], "mediapipe", frames_file)
            ),
            "uncompressed": mien_runner(uncompressed(bundle), frames),
            "mien, four faces": mien_runner(
                bundle, frames, lambda f: np.tile(f[:, 120:520], (2, 2, 1))
            ),
            "mien, 1080p": mien_runner(
                bundle, frames, lambda f: np.asarray(cv2.resize(f, (1920, 1080)), np.uint8)
            ),
            "mien, empty and still": mien_runner(
                bundle, frames, lambda _: np.asarray(cv2.add(wall, next(noise)), np.uint8)
            ),
        }
        print(
            f"{source.name}, as {WIDTH_PX}×{HEIGHT_PX} at {FPS} frames a second:"
            f" {TURNS} turns of a second each\n"
        )
        _print_results(_in_turns(runners), np.array(floors_ms[1:]))
        starts = [
            [_start_s(pythons[name], name, frames_file) for name in ("mien", "fer")]
            for _ in range(STARTS)
        ]
    ours_s, theirs_s = np.median(starts, axis=0)
    print(
        f"{'start to first result, mien / fer':<34}{ours_s / theirs_s:>6.3f}"
        f"   ({ours_s:.2f} s, {theirs_s:.2f} s)"
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m mien_export.evaluation.bench")
    for name in ("source", "data", "mien", "fer", "mediapipe"):
        parser.add_argument(f"--{name}", type=lambda text: Path(text).expanduser())
    options = parser.parse_args()
    log_to_stderr("mien", "mien_export")
    if sys.platform == "linux":  # the peers inherit it
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    try:
        compare(
            options.source or (options.data / REAL_CLIP if options.data else SAMPLE_CLIP),
            vars(options),
        )
    except MienError as error:
        log.error("%s", error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""The time of one frame's analysis, with decoding left out.

The contestants take turns of a second, so that whatever else the machine does slows all alike.
"""

import itertools
import statistics
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mien.analysis.bundle import read_bundle
from mien.common.arrays import Floats, Pixels
from mien.runtime.profile import Stopwatch
from mien_export.evaluation.bench.contestants import Command, Contestants, script
from mien_export.evaluation.bench.inputs import FPS, FULL_HD_PX, back_and_forth, looped, resized
from mien_export.evaluation.bench.runners import Runner, Scene, mien_runner, peer_runner

TURNS = 12  # after one that warms up
STARTS = 3
FLOOR = "mien's model calls alone"
_MIDDLE_COLUMNS = slice(120, 520)


@dataclass(frozen=True)
class Timings:
    """Both have the shape (turns, frames)."""

    times_ms: Floats
    faces: Floats

    @property
    def turns_ms(self) -> Floats:
        return np.asarray(self.times_ms.mean(axis=1))


def time_frames(contestants: Contestants, clip: Path, folder: Path) -> None:
    frames = _frames(clip)
    np.save(folder / "frames.npy", frames)
    peers = _peer_commands(contestants, folder / "frames.npy")
    bundle = read_bundle(contestants.mien.bundle)
    scenes = _scenes(frames[0])
    floors_ms: list[float] = []
    runners = {"mien": _noting_its_floor(mien_runner(bundle, frames), floors_ms)}
    with ExitStack() as stack:
        rivals = [name for name in peers if name != "mien"]
        runners |= {name: stack.enter_context(peer_runner(peers[name])) for name in rivals}
        runners |= {name: mien_runner(bundle, frames, scene) for name, scene in scenes.items()}
        timings = _in_turns(runners)
    _print_timings(clip, timings)
    turns_ms = {name: timing.turns_ms for name, timing in timings.items()}
    turns_ms[FLOOR] = np.array(floors_ms[1:])
    print(f"{FLOOR:<26}{turns_ms[FLOOR].mean():>8.2f}\n")
    for name in (*rivals, FLOOR):
        _print_ratio("mien", name, turns_ms)
    for name in scenes:
        _print_ratio(name, "mien", turns_ms)
    _print_starts(peers)


def time_compression(clip: Path) -> None:
    """What pruning, int8 and PQ gain for the built-in bundle."""
    from mien_export.evaluation.bench.uncompressed import uncompressed  # loads PyTorch

    frames = _frames(clip)
    bundle = read_bundle()
    bundles = {"mien": bundle, "uncompressed": uncompressed(bundle)}
    timings = _in_turns({name: mien_runner(each, frames) for name, each in bundles.items()})
    _print_timings(clip, timings)
    print()
    _print_ratio("mien", "uncompressed", {name: each.turns_ms for name, each in timings.items()})


def _frames(clip: Path) -> Pixels:
    return np.array(list(looped(back_and_forth(clip), (TURNS + 1) * FPS)))


def _peer_commands(contestants: Contestants, frames_file: Path) -> dict[str, Command]:
    arguments = (frames_file, str(FPS))
    commands = {
        "mien": contestants.mien.script("peer.py", "mien", *arguments),
        "fer": script(contestants.fer, "peer.py", "fer", *arguments),
        "MediaPipe": script(contestants.mediapipe, "peer.py", "mediapipe", *arguments),
    }
    if contestants.other_mien:
        commands["the other mien"] = contestants.other_mien.script("peer.py", "mien", *arguments)
    return commands


def _scenes(first_frame: Pixels) -> dict[str, Scene]:
    wall = cv2.GaussianBlur(first_frame, (0, 0), 40)
    noises = np.random.default_rng(0).integers(0, 8, (7, *wall.shape), dtype=np.uint8)
    sensor_noise = itertools.cycle(noises)
    return {
        "mien, four faces": lambda frame: np.tile(frame[:, _MIDDLE_COLUMNS], (2, 2, 1)),
        "mien, 1080p": lambda frame: resized(frame, FULL_HD_PX),
        "mien, empty and still": lambda _: np.asarray(cv2.add(wall, next(sensor_noise)), np.uint8),
    }


def _noting_its_floor(run: Runner, floors_ms: list[float]) -> Runner:
    """Each turn adds to `floors_ms` the time that a frame spent inside the models."""

    def watched(indices: range) -> list[tuple[float, int]]:
        stopwatch = Stopwatch()
        with stopwatch.watching_models():
            measured = run(indices)
        floors_ms.append(1000 * sum(stopwatch.model_s.values()) / len(indices))
        return measured

    return watched


def _in_turns(runners: dict[str, Runner]) -> dict[str, Timings]:
    turns: dict[str, list[list[tuple[float, int]]]] = {name: [] for name in runners}
    for turn in range(TURNS + 1):
        for name, run in runners.items():
            turns[name].append(run(range(turn * FPS, (turn + 1) * FPS)))
    warm = {name: np.array(measured[1:]) for name, measured in turns.items()}
    return {name: Timings(1000 * each[..., 0], each[..., 1]) for name, each in warm.items()}


def _print_timings(clip: Path, timings: dict[str, Timings]) -> None:
    print(f"\n{clip.name}, as 360p at {FPS} frames a second: {TURNS} turns of a second each")
    spread_title = "turns, 10th to 90th"
    print(f"{'ms a frame':<26}{'mean':>8}{spread_title:>22}{'median':>9}{'99th':>8}{'faces':>7}")
    for name, timing in timings.items():
        low_ms, high_ms = np.percentile(timing.turns_ms, [10, 90])
        median_ms, worst_ms = np.percentile(timing.times_ms, [50, 99])
        spread = f"{low_ms:.2f} to {high_ms:.2f}"
        print(
            f"{name:<26}{timing.times_ms.mean():>8.2f}{spread:>22}"
            f"{median_ms:>9.2f}{worst_ms:>8.2f}{timing.faces.mean():>7.2f}"
        )


def _print_ratio(over: str, under: str, turns_ms: dict[str, Floats]) -> None:
    low, high = np.percentile(turns_ms[over] / turns_ms[under], [10, 90])
    ratio = turns_ms[over].mean() / turns_ms[under].mean()
    print(f"{f'{over} / {under}':<40}{ratio:>6.3f}   ({low:.3f} to {high:.3f})")


def _print_starts(peers: dict[str, Command]) -> None:
    starts_s: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(STARTS):
        for name, command in peers.items():
            starts_s[name].append(_time_to_first_result_s(command))
    medians_s = {name: statistics.median(times_s) for name, times_s in starts_s.items()}
    ours_s = medians_s.pop("mien")
    print(f"\nfrom its start to a first result, mien takes {ours_s:.2f} s")
    for name, theirs_s in medians_s.items():
        print(f"{f'mien / {name}':<40}{ours_s / theirs_s:>6.3f}", flush=True)


def _time_to_first_result_s(command: Command) -> float:
    started_s = time.perf_counter()
    with peer_runner(command) as run:
        run(range(1))
        return time.perf_counter() - started_s

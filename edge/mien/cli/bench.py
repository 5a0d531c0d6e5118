"""`mien bench`: each stage's time on one core of this device, what runs it, and the memory."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import fmean

import numpy as np
import tomli_w

from mien.analysis.imaging.inference import Models
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.results import Result
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP
from mien.cli.options import add_bundle, add_config, path
from mien.cli.settings import settings_from
from mien.common.errors import MienError
from mien.runtime.config import Config
from mien.runtime.health import VERSIONS, temperature_c
from mien.runtime.profile import STAGES, Stopwatch, processor_clock_s


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--source", type=path, metavar="FILE", help="a video (default: the sample)")
    add_bundle(parser)
    add_config(parser)


def main(options: Namespace) -> int:
    source = options.source or SAMPLE_CLIP
    if not source.is_file():
        raise MienError("--source: want a video file")
    config = settings_from(Namespace(config=options.config, bundle=options.bundle))
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # First, since a child's peak memory starts at what its parent holds.
    peak_mb = _peak_memory_of_a_run_mb(source, config)
    _time_stages(source, config)
    if peak_mb is None:
        print("the peak memory is not measured on Windows")
    else:
        print(f"{peak_mb:.0f} MB peak memory of `mien run` on the same clip")
    return 0


def _peak_memory_of_a_run_mb(source: Path, config: Config) -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    command = [sys.executable, "-m", "mien", "run", "--fast", f"--source={source.resolve()}"]
    if config.bundle:
        command.append(f"--bundle={config.bundle}")
    # The rest of the config is left out, or the clip's alerts would reach the user's broker.
    delegate_alone = config.model_dump(include={"delegate"}, exclude_none=True)
    with tempfile.TemporaryDirectory() as folder:
        config_file = Path(folder, "mien.toml")
        config_file.write_text(tomli_w.dumps(delegate_alone), encoding="utf-8")
        run = subprocess.run([*command, f"--config={config_file}"], capture_output=True, text=True)
    if run.returncode != 0:
        last_line = run.stderr.strip().rpartition("\n")[2]
        raise MienError(last_line.removeprefix("mien: "))
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit_bytes / 1e6


def _time_stages(source: Path, config: Config) -> None:
    pipeline = Pipeline(config.bundle, models=Models(config.delegate))
    # The processor rests while an accelerator works, so then the time on the wall counts.
    clock_s = time.perf_counter if config.delegate else processor_clock_s
    stopwatch = Stopwatch(clock_s)
    face_counts = []
    times_ms = []
    with stopwatch.watching_stages():
        for frame in read_frames(source):
            started_s = clock_s()
            result = pipeline.step(frame.pixels_bgr, frame.t)
            times_ms.append(1000 * (clock_s() - started_s))
            face_counts.append(len(result.faces))
    _print_heading(source, result, face_counts)
    _print_backends(pipeline.models)
    _print_times(stopwatch, times_ms)


def _print_heading(source: Path, last: Result, face_counts: list[int]) -> None:
    width_px, height_px = last.size
    heat_c = temperature_c()
    heat = "" if heat_c is None else f" at {heat_c:.0f} °C"
    print(
        f"{source.name}: {len(face_counts)} frames of {width_px}×{height_px} in {last.t:.0f} s,"
        f" {fmean(face_counts):.2f} faces a frame; one {platform.machine()} core{heat}"
    )
    print(", ".join(f"{name} {version}" for name, version in VERSIONS.items()), end="\n\n")


def _print_backends(models: Models) -> None:
    print(f"{'model':<26}run by")
    for name, backend in models.backends.items():
        print(f"{name:<26}{backend}")
    print()


def _print_times(stopwatch: Stopwatch, times_ms: list[float]) -> None:
    frames = len(times_ms)

    def print_row(name: str, own_s: float, model_s: float) -> None:
        print(f"{name:<26}{1000 * own_s / frames:>12.2f}{1000 * model_s / frames:>23.2f}")

    total_s = sum(stopwatch.own_s[stage] for stage in STAGES)
    models_s = sum(stopwatch.model_s[stage] for stage in STAGES)
    print(f"{'stage':<26}{'ms a frame':>12}{'of that, model calls':>23}")
    for stage in STAGES:
        print_row(stage, stopwatch.own_s[stage], stopwatch.model_s[stage])
    print_row("total", total_s, models_s)
    median_ms, worst_ms = np.percentile(times_ms, [50, 99])
    print(
        f"\n{frames / total_s:.0f} frames a second;"
        f" median {median_ms:.1f} ms, 99th percentile {worst_ms:.1f} ms"
    )
    print(f"{total_s / models_s:.2f} times the bare model calls; decoding is not counted")

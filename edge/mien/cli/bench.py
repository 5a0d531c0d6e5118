"""`mien bench`: the time of each stage on one core of this device, and the peak memory."""

import os
import platform
import resource
import subprocess
import sys
import time
from argparse import Namespace
from pathlib import Path

from mien.common.errors import MienError


def _run_once(source: Path, bundle: Path | None) -> float:
    """The peak memory of `mien run`, in MB. A child's starts at its parent's, so do this first."""
    command = [sys.executable, "-m", "mien", "run", "--fast", f"--source={source.resolve()}"]
    run = subprocess.run(
        command + [f"--bundle={bundle}"] * bool(bundle), capture_output=True, text=True
    )
    if run.returncode:
        raise MienError(run.stderr.strip().rpartition("\n")[2].removeprefix("mien: "))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def _time_stages(source: Path, bundle: Path | None) -> None:
    import numpy as np

    from mien.analysis.pipeline import Pipeline
    from mien.capture.files import read_frames
    from mien.runtime.health import VERSIONS, temperature_c
    from mien.runtime.profile import STAGES, Stopwatch

    pipeline, watch, faces, times_ms = Pipeline(bundle), Stopwatch(), [], []
    with watch.watching():
        for frame in read_frames(source):
            started_s = time.thread_time()
            result = pipeline.step(frame.pixels_bgr, frame.t)
            times_ms.append(1000 * (time.thread_time() - started_s))
            faces.append(len(result.faces))
    print(
        f"{source.name}: {len(faces)} frames of {result.size[0]}×{result.size[1]}"
        f" in {result.t:.0f} s, {np.mean(faces):.2f} faces a frame; one {platform.machine()} core"
        + (f" at {heat_c:.0f} °C" if (heat_c := temperature_c()) else "")
    )
    print(", ".join(f"{name} {version}" for name, version in VERSIONS.items()), end="\n\n")
    rows = {stage: (watch.own_s[stage], watch.model_s[stage]) for stage in STAGES}
    total_s, floor_s = rows["total"] = (
        sum(own for own, _ in rows.values()),
        sum(watch.model_s.values()),
    )
    print(f"{'stage':<22}{'ms a frame':>12}{'of that, model calls':>23}")
    for stage, (own_s, model_s) in rows.items():
        print(f"{stage:<22}{1000 * own_s / len(faces):>12.2f}{1000 * model_s / len(faces):>23.2f}")
    median_ms, worst_ms = np.percentile(times_ms, [50, 99])
    print(
        f"\n{len(faces) / total_s:.0f} frames a second;"
        f" median {median_ms:.1f} ms, 99th percentile {worst_ms:.1f} ms"
    )
    print(f"{total_s / floor_s:.2f} times the bare model calls; decoding is not counted")


def main(options: Namespace) -> int:
    from mien.capture.source import SAMPLE_CLIP

    source = Path(options.source).expanduser() if options.source else SAMPLE_CLIP
    bundle = Path(options.bundle).expanduser() if options.bundle else None
    if not source.is_file():
        raise MienError("--source: want a video file")
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peak_mb = _run_once(source, bundle)
    _time_stages(source, bundle)
    print(f"{peak_mb:.0f} MB peak memory of `mien run` on the same clip")
    return 0

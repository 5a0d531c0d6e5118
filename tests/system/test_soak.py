"""Many frames with faces coming and going. `make soak` runs 200,000."""

import math
import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np

from mien.analysis.face.reidentify import REMEMBER_S
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP
from support import MIEN, listening, write_video

FRAMES = int(os.environ.get("FRAMES") or 3_000)
WARM_UP_FRAMES = min(FRAMES // 3, 5_000)
SCENE_FRAMES = 1_000
WALL_FRAMES = 300


def usage(pid):
    """Resident megabytes, open files and threads."""
    status = Path(f"/proc/{pid}/status").read_text()
    resident_kb = int(re.search(r"VmRSS:\s+(\d+)", status)[1])
    threads = int(re.search(r"Threads:\s+(\d+)", status)[1])
    # The least of several looks, since the outbox's file is open now and then for a moment.
    files = math.inf
    for _ in range(10):
        time.sleep(0.02)
        files = min(files, len(os.listdir(f"/proc/{pid}/fd")))
    return resident_kb * 1024 / 1e6, files, threads


def write_long_video(folder):
    """The scene over and over: one person with an alert, a wall, two people, and the wall."""
    sample = [frame.pixels_bgr for frame in read_frames(SAMPLE_CLIP)]
    wall = [np.full_like(sample[0], 180)] * WALL_FRAMES
    alone = sample[:330]
    pair = [np.hstack([picture[:, 160:480]] * 2) for picture in sample[:70]]
    scene = write_video(folder / "scene.mp4", [*alone, *wall, *pair, *wall], fps=12)

    # Time jumps within each wall until everybody is forgotten, so that new tracks keep coming.
    first_jump = len(alone) + WALL_FRAMES // 2
    second_jump = first_jump + WALL_FRAMES + len(pair)
    jumps = f"setpts='PTS+(gte(N,{first_jump})+gte(N,{second_jump}))*{REMEMBER_S}/TB'"
    ffmpeg = ["ffmpeg", "-v", "error"]
    encode = ["-fps_mode", "passthrough", "-c:v", "mpeg4", "-q:v", "2"]
    subprocess.run([*ffmpeg, "-i", scene, "-vf", jumps, *encode, folder / "jump.mp4"], check=True)
    repeat = ["-stream_loop", str(FRAMES // SCENE_FRAMES + 5), "-i", folder / "jump.mp4"]
    subprocess.run([*ffmpeg, *repeat, "-c", "copy", folder / "long.mp4"], check=True)
    return folder / "long.mp4"


def test_memory_files_and_threads_stay_flat(mosquitto, start, port, tmp_path):
    video = write_long_video(tmp_path)
    mosquitto()
    url = f"mqtt://127.0.0.1:{port}"
    # So short an interval has every frame analysed, and not only four a second.
    config = tmp_path / "mien.toml"
    config.write_text(f'[mqtt]\nbroker = "{url}"\nstate_interval_s = 0.2')
    seen = []
    with listening(url) as heard:
        device = start(*MIEN, "run", "--source", video, "--fast", "--config", config)
        while (frame := heard.latest("state").get("frame", 0)) < FRAMES:
            assert device.process.poll() is None, device.stderr
            if frame >= WARM_UP_FRAMES:
                seen.append(usage(device.process.pid))
            time.sleep(0.5)
        seen.append(usage(device.process.pid))
        assert device.stop() == 0
    memory_mb, files, threads = zip(*seen, strict=True)
    tracks = max(face["track"] for state in heard.payloads("state") for face in state["faces"])
    alerts = len(heard.texts("alerts")) // 2
    print(
        f"\n{frame} frames, {tracks} tracks, {alerts} alerts; after frame {WARM_UP_FRAMES}:"
        f" memory {memory_mb[0]:.1f} MB, at most {max(memory_mb):.1f}, at the end"
        f" {memory_mb[-1]:.1f}; open files {files[0]} to {files[-1]};"
        f" threads {threads[0]} to {max(threads)}"
    )
    assert min(tracks / 3, alerts) >= FRAMES / SCENE_FRAMES / 2
    assert max(memory_mb) - memory_mb[0] < 5
    assert (min(files[-3:]), max(threads)) == (min(files[:3]), threads[0])

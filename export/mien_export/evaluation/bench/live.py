"""`mien run` in real time, with one face at 30 frames a second, a broker, and no page open."""

import json
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from mien.common.errors import MienError
from mien.mqtt.embedded_broker import embedded_broker
from mien_export.evaluation.bench import inputs, scripts, table
from mien_export.evaluation.bench.contestants import Contestants, Mien
from mien_export.evaluation.bench.inputs import Files
from mien_export.evaluation.bench.jobs import Jobs
from mien_export.evaluation.bench.processes import Measured, Usage, started
from mien_export.evaluation.bench.scripts.picamera2 import FRAMES_FILE

WATCHED_S = 10.0
FIRST_FACE_WITHIN_S = 60.0
_CONFIG = f"[camera]\nfps = {inputs.FPS}\n"


def time_run(contestants: Contestants, files: Files, jobs: Jobs) -> None:
    """MediaPipe's figure is what it takes to keep up with a video of the same pictures."""
    small = _each_second(jobs.mediapipe_on(files.long_video), inputs.LONG_S)
    full_hd = _each_second(jobs.mediapipe_on(files.full_hd_video), inputs.FULL_HD_S)
    sources: list[tuple[str, str | Path, Usage]] = [
        ("a stand-in camera, 360p", "picamera:0", small),
        ("H.264, 360p", files.long_video, small),
        ("H.264, 1080p", files.full_hd_video, full_hd),
    ]
    other_mien = contestants.other_mien
    table.print_heading("mien run", "of one core", with_other_mien=other_mien is not None)
    for name, source, mediapipe in sources:
        ours = steady_usage(contestants.mien, source, files)
        theirs = steady_usage(other_mien, source, files) if other_mien else None
        table.print_row(name, ours, mediapipe, theirs)


def _each_second(usage: Usage, duration_s: float) -> Usage:
    return Usage(usage.processor_s / duration_s, usage.peak_mb)


def steady_usage(mien: Mien, source: str | Path, files: Files) -> Usage:
    """The processor time is for each second, once the start is over."""
    with _folder_with_camera(files) as folder, embedded_broker() as broker:
        options = ("--config=mien.toml", f"--source={source}", f"--broker={broker}")
        with _face_signal(broker) as face, started(mien.command("run", *options), folder) as run:
            _wait_for(face, run)
            started_s = time.monotonic()
            used_at_start_s = run.processor_s()
            time.sleep(WATCHED_S)
            face.clear()
            _wait_for(face, run)  # it is still at work
            used_s = run.processor_s() - used_at_start_s
            elapsed_s = time.monotonic() - started_s
            run.terminate()
            return Usage(used_s / elapsed_s, run.wait().peak_mb)


@contextmanager
def _folder_with_camera(files: Files) -> Iterator[Path]:
    """`python -m mien` imports from its working folder, so it finds the stand-in there."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(scripts.FOLDER / "picamera2.py", folder)
        (folder / FRAMES_FILE).symlink_to(files.raw_frames)
        (folder / "mien.toml").write_text(_CONFIG)
        yield folder


@contextmanager
def _face_signal(broker: str) -> Iterator[threading.Event]:
    """Yields an event that is set whenever a device reports a face's expression."""
    face = threading.Event()

    def on_state(_client: Client, _userdata: object, message: MQTTMessage) -> None:
        if any(found["expression"] for found in json.loads(message.payload)["faces"]):
            face.set()

    address = urlsplit(broker)
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("mien/+/state")  # type: ignore[assignment]
    client.on_message = on_state
    client.connect(str(address.hostname), address.port or 0)
    client.loop_start()
    try:
        yield face
    finally:
        client.disconnect()
        client.loop_stop()


def _wait_for(face: threading.Event, run: Measured) -> None:
    deadline_s = time.monotonic() + FIRST_FACE_WITHIN_S
    while not face.wait(0.1):
        if run.has_ended:
            run.wait()  # raises with its own words, if it failed
        if run.has_ended or time.monotonic() > deadline_s:
            raise MienError("`mien run` reports no face; use a clip that shows one throughout")

"""What several test files share."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from mien.analysis.bundle import read_bundle, write_bundle

ROOT = Path(__file__).parents[1]
MIEN = [sys.executable, "-m", "mien"]
# Only a test that is failing ever waits this long.
PATIENCE_S = 90
SAMPLE_FEAR_S = (13.0, 22.75)


def mien(*arguments, **options):
    command = [*MIEN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


class Running:
    """A process in the background, with its output in files."""

    def __init__(self, folder, name, command, **options):
        self._out, self._err = folder / f"{name}.out", folder / f"{name}.err"
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen([*map(str, command)], stdout=out, stderr=err, **options)

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def wait(self):
        return self.process.wait(PATIENCE_S)

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.wait()


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_until(condition, patience_s=PATIENCE_S):
    deadline_s = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.05)
    return value


def assert_refused(run, *words):
    assert run.returncode == 1, run.stderr
    (line,) = run.stderr.splitlines()
    for word in words:
        assert word in line


def write_video(path, pictures, fps=4, codec="mp4v"):
    pictures = list(pictures)
    size = pictures[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, size)
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return path


def with_other_features(path):
    """A working bundle whose features differ from the built-in one's, as after a new training."""
    bundle = read_bundle()
    projection = bundle.features.projection
    axes = projection.axes * np.where(np.arange(projection.axes.shape[1]) < 4, 1, -1).astype("f4")
    features = replace(bundle.features, projection=replace(projection, axes=axes))
    with path.open("wb") as file:
        write_bundle(replace(bundle, features=features), file)
    return path


def data_folder():
    folder = Path(os.environ.get("DATA") or ROOT / "../shared/data").expanduser().resolve()
    assert (folder / "fer").is_dir(), f"no data sets in {folder}: run make test-all DATA=FOLDER"
    return folder


class Listener:
    def __init__(self):
        self.messages = []

    def texts(self, name):
        return [m.payload.decode() for m in [*self.messages] if m.topic.endswith(f"/{name}")]

    def payloads(self, name):
        return [json.loads(text) for text in self.texts(name)]

    def latest(self, name):
        return json.loads((self.texts(name) or ["{}"])[-1])


@contextmanager
def connected(url):
    client = Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", int(url.rpartition(":")[2]))
    client.loop_start()
    try:
        yield client
    finally:
        client.disconnect()
        client.loop_stop()


@contextmanager
def listening(url):
    listener = Listener()
    subscribed = threading.Event()
    with connected(url) as client:
        client.on_message = lambda _, __, message: listener.messages.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        wait_until(client.is_connected)
        client.subscribe("mien/#", qos=1)
        assert subscribed.wait(PATIENCE_S)
        yield listener

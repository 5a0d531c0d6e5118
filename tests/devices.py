"""A whole device on a thread, with a real broker, and a camera that shows what it is handed."""

import threading
import time
import types
from contextlib import ExitStack, closing

import pytest

from mien.analysis.imaging.inference import Models
from mien.capture.live import LiveFeed
from mien.common.errors import MienError
from mien.runtime.config import Config
from mien.runtime.device import DeviceRun
from mien.runtime.shared import Shared
from mien.runtime.sink import Sink
from mien.runtime.state_dir import is_in_use
from mien.runtime.supervisor import Supervisor
from support import PATIENCE_S, connected, listening, wait_until

# Indices into the sample, which has four pictures a second.
END_OF_CALM = 12 * 4
MID_ALERT = 21 * 4


class Camera(Sink):
    """Shows what the test hands it, one picture a quarter second by its own clock, then blocks.

    As a sink, it learns when the loop has taken a picture, so that none is ever dropped.
    """

    def __init__(self):
        self.now_s = 0.0
        self.is_open = False
        self.openings = 0
        self.pictures = []
        self.idle_picture = None
        self.unplugged = threading.Event()
        self._taken = threading.Semaphore()

    def on_frame(self, frame, result):
        self._taken.release()

    def __call__(self, demand):
        self.is_open = True
        self.openings += 1
        opening = self.openings
        try:
            while opening == self.openings and not self.unplugged.is_set():
                if self.pictures and self._taken.acquire(timeout=0.1):
                    self.now_s += 0.25
                    yield self.pictures.pop(0)
                elif not self.pictures and self.idle_picture is not None:
                    time.sleep(0.05)
                    self.now_s += 0.001
                    yield self.idle_picture
                else:
                    time.sleep(0.01)
        finally:
            if opening == self.openings:
                self.is_open = False

    def show(self, pictures):
        self.pictures += pictures
        wait_until(lambda: not self.pictures)


@pytest.fixture
def camera(monkeypatch):
    camera = Camera()
    monkeypatch.setattr(
        "mien.capture.live.time", types.SimpleNamespace(monotonic=lambda: camera.now_s)
    )
    yield camera
    camera.unplugged.set()


@pytest.fixture
def heard(broker):
    with listening(broker) as heard:
        yield heard


class _SupervisorWithSinks(Supervisor):
    """The way by which a test's own sinks reach the loop."""

    def __init__(self, more_sinks):
        super().__init__(["hall"])
        self._more_sinks = more_sinks

    def sinks_for(self, *details):
        return [*self._more_sinks, *super().sinks_for(*details)]


class RunningDevice:
    """`errors` has what ended it."""

    def __init__(self, config, bundle, more_sinks):
        self.errors = []
        self._stop = threading.Event()
        shared = Shared(None, _SupervisorWithSinks(more_sinks))
        device = DeviceRun(config, bundle, Models())
        self._thread = threading.Thread(target=self._run, args=[device, shared])
        self._thread.start()

    def _run(self, device, shared):
        try:
            device.run(shared, self._stop)
        except MienError as error:
            self.errors.append(str(error))

    def close(self):
        self._stop.set()
        self._thread.join()


@pytest.fixture
def state_dir(tmp_path):
    return tmp_path / "hall"


@pytest.fixture
def device(camera, bundle, broker, heard, state_dir, monkeypatch):
    """Gives a function that starts a device, with any further sinks and keys of the config."""

    def camera_feed(*_source, paused, **_more):
        return LiveFeed("test", camera, paused=paused)

    def launch(*more_sinks, mqtt=None, has_broker=True, **keys):
        mqtt = {"broker": broker, "health_interval_s": 0.5} | (mqtt or {})
        config = Config(device="hall", state_dir=state_dir, mqtt=mqtt if has_broker else {}, **keys)
        heard.messages.clear()
        running = RunningDevice(config, bundle, [camera, *more_sinks])
        stack.enter_context(closing(running))
        wait_until(lambda: heard.latest("summary") if has_broker else is_in_use(state_dir))
        return running

    monkeypatch.setattr("mien.runtime.device.camera_feed", camera_feed)
    monkeypatch.setattr("mien.runtime.device.WAIT_AFTER_STOP_S", PATIENCE_S)
    with ExitStack() as stack:
        yield launch


def send(broker, payload, **options):
    with connected(broker) as client:
        client.publish("mien/hall/cmd", payload, qos=1, **options).wait_for_publish()


@pytest.fixture
def tell(broker, heard):
    """Gives a function that sends a command, and returns its reply."""

    def tell(command):
        earlier = len(heard.texts("reply"))
        send(broker, command)
        return wait_until(lambda: heard.payloads("reply")[earlier:])[0]

    return tell


def ends(heard, topic="alerts"):
    return [event for event in heard.payloads(topic) if event["event"] == "end"]

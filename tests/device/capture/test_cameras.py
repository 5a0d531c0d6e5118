"""No camera is at hand, so these stand in for picamera2 0.3.36 and OpenCV's V4L2 capture."""

import importlib.machinery
import itertools
import sys
import threading
import types
from contextlib import closing

import cv2
import numpy as np
import pytest

from mien.capture.cameras import open_camera
from mien.capture.files import read_frames
from mien.capture.frame import CameraError
from mien.capture.live import FIRST_PICTURE_WITHIN_S, MAX_HUNG_THREADS, LiveFeed
from mien.capture.source import LocalCamera
from mien.common.outage import LONGEST_WAIT_S, Outage
from mien.runtime.config import CameraConfig
from support import PATIENCE_S, wait_until

BLUE = np.full((4, 4, 3), (255, 0, 0), np.uint8)

# Size, the part of the sensor that it reads, and frames a second, as picamera2's manual lists them.
IMX219 = [
    ((640, 480), (1000, 752, 1280, 960), 103.3),
    ((1640, 1232), (0, 0, 3280, 2464), 41.85),
    ((1920, 1080), (680, 692, 1920, 1080), 47.57),
    ((3280, 2464), (0, 0, 3280, 2464), 21.19),
]
IMX708 = [
    ((1536, 864), (768, 432, 3072, 1728), 120.13),
    ((2304, 1296), (0, 0, 4608, 2592), 56.03),
    ((4608, 2592), (0, 0, 4608, 2592), 14.35),
]


@pytest.fixture(autouse=True)
def first_video_name(tmp_path, monkeypatch):
    monkeypatch.setattr("mien.capture.cameras.FIRST_VIDEO_NAME", tmp_path / "name")
    monkeypatch.setattr("mien.capture.cameras.PORT_LINKS", tmp_path)
    monkeypatch.setattr("mien.capture.cameras._port_of_index", {})
    return tmp_path / "name"


class PiTimeoutError(RuntimeError):
    pass


@pytest.fixture
def pi(monkeypatch):
    """A Pi camera that sees blue twice, after which its cable comes loose."""
    pi = types.SimpleNamespace(calls=[], modes=IMX219, controls={}, config=None)

    class Picamera2:
        def __init__(self, index):
            self.info = self.global_camera_info()[index]
            self.frames_left, self.held, self.job_queued = 2, 0, False
            self.camera_controls = pi.controls
            self.sensor_modes = [
                {"size": size, "crop_limits": seen, "fps": fps, "bit_depth": 10}
                for size, seen, fps in pi.modes
            ]

        @staticmethod
        def global_camera_info():
            return [{"Id": "/base/soc/i2c0mux/i2c@1/imx219@10"}]

        def create_video_configuration(self, main, controls, sensor):
            return {"main": {"format": "XBGR8888"} | main, "controls": controls, "sensor": sensor}

        def configure(self, config):
            if config["controls"].keys() - {"FrameRate", *self.camera_controls}:
                raise RuntimeError("Control is not advertised by libcamera")
            self.format, pi.config = config["main"]["format"], config

        def start(self):
            pi.calls.append("start")

        def capture_request(self, wait=None):
            assert wait, "would block for ever"
            assert not self.held, "would run out of buffers"
            if not self.frames_left:
                self.job_queued = True
                raise PiTimeoutError
            self.frames_left, self.held = self.frames_left - 1, 1
            pixels = {"RGB888": BLUE, "BGR888": BLUE[:, :, ::-1]}[self.format]
            return types.SimpleNamespace(
                make_array=lambda _: pixels.copy(), release=lambda: setattr(self, "held", 0)
            )

        def cancel_all_and_flush(self):
            self.job_queued = False

        def stop(self):
            assert not self.job_queued, "would wait behind the job that timed out"

        def close(self):
            pi.calls.append("close")

    module = types.ModuleType("picamera2")
    module.__spec__ = importlib.machinery.ModuleSpec("picamera2", None)
    module.Picamera2, module.TimeoutError = Picamera2, PiTimeoutError
    monkeypatch.setitem(sys.modules, "picamera2", module)
    return pi


@pytest.fixture
def usb(monkeypatch):
    """A USB camera at index 0 that sees blue once and is then unplugged."""
    settings = {}

    def video_capture(index):
        reads = itertools.chain([(True, BLUE)], itertools.repeat((False, None)))
        return types.SimpleNamespace(
            isOpened=lambda: index == 0,
            set=settings.__setitem__,
            read=lambda: next(reads),
            release=lambda: settings.update(released=True),
        )

    monkeypatch.setattr(cv2, "VideoCapture", video_capture)
    return settings


@pytest.fixture
def clashing_picamera2(tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("kind", ["picamera", "auto"])
def test_a_pi_camera_gives_bgr_and_is_closed_when_it_hangs(pi, kind):
    pictures = open_camera(LocalCamera(kind), CameraConfig())
    assert np.array_equal([next(pictures), next(pictures)], [BLUE, BLUE])
    with pytest.raises(CameraError, match="check its cable"):
        next(pictures)
    assert pi.calls == ["start", "close"]


@pytest.mark.parametrize(
    ("modes", "controls", "sensor_size", "size"),
    [
        (IMX219, {}, (1640, 1232), (640, 480)),
        (IMX708, {"AfMode": (0, 2, 0)}, (2304, 1296), (640, 360)),
    ],
)
def test_a_pi_camera_sees_its_full_field_and_focuses_if_it_can(
    pi, modes, controls, sensor_size, size
):
    pi.modes, pi.controls = modes, controls
    next(open_camera(LocalCamera("picamera"), CameraConfig()))
    assert (pi.config["sensor"]["output_size"], pi.config["main"]["size"]) == (sensor_size, size)
    assert pi.config["controls"].get("AfMode") == (2 if controls else None)


@pytest.mark.parametrize(
    ("name", "words"),
    [("unicam-image", "needs picamera2"), ("vi-output, imx219 9-0010", "JetPack")],
)
def test_auto_never_takes_a_csi_camera_for_a_usb_one(
    first_video_name, usb, monkeypatch, name, words
):
    first_video_name.write_text(name)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(CameraError, match=words):
        next(open_camera(LocalCamera("auto"), CameraConfig()))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"rotate": 90}, [[3, 1], [4, 2]]),
        ({"rotate": 180}, [[4, 3], [2, 1]]),
        ({"rotate": 270}, [[2, 4], [1, 3]]),
        ({"flip": "vertical"}, [[3, 4], [1, 2]]),
        ({"rotate": 90, "flip": "Horizontal"}, [[1, 3], [2, 4]]),
    ],
)
def test_a_picture_is_turned_clockwise_and_then_flipped(usb, monkeypatch, settings, expected):
    monkeypatch.setitem(globals(), "BLUE", np.dstack([np.uint8([[1, 2], [3, 4]])] * 3))
    picture = next(open_camera(LocalCamera("usb"), CameraConfig(**settings)))
    assert picture[:, :, 0].tolist() == expected


def test_a_file_and_each_camera_agree_on_the_order_of_channels(pi, usb, tmp_path):
    opaque = np.full((4, 4, 1), 255, np.uint8)
    routes = [next(open_camera(LocalCamera(kind), CameraConfig())) for kind in ("picamera", "usb")]
    (tmp_path / "rgb.ppm").write_bytes(b"P6 4 4 255\n" + b"\0\0\xff" * 16)
    cv2.imwrite(str(tmp_path / "bgra.png"), np.dstack([BLUE, opaque]))
    routes += [next(read_frames(tmp_path / name)).pixels_bgr for name in ("rgb.ppm", "bgra.png")]
    assert np.array_equal(routes, [BLUE] * 4)


def test_a_pi_camera_that_is_not_there(pi):
    with pytest.raises(CameraError, match="cannot be opened"):
        next(open_camera(LocalCamera("picamera", 1), CameraConfig()))


def test_a_numpy_clash_is_named_and_usb_still_works(clashing_picamera2, usb):
    with pytest.raises(CameraError, match=r"beside NumPy .*dtype size changed"):
        next(open_camera(LocalCamera("picamera"), CameraConfig()))
    assert np.array_equal(next(open_camera(LocalCamera("auto"), CameraConfig())), BLUE)


def test_a_usb_camera_is_set_up_and_released(usb):
    pictures = open_camera(LocalCamera("usb"), CameraConfig(width=800))
    next(pictures)
    with pytest.raises(CameraError, match="stopped"):
        next(pictures)
    assert (usb[cv2.CAP_PROP_FRAME_WIDTH], usb["released"]) == (800, True)


@pytest.mark.parametrize("source", [LocalCamera("auto"), LocalCamera("usb", 2)])
def test_a_usb_camera_is_found_again_under_another_number(usb, tmp_path, source):
    link = tmp_path / "platform-xhci-hcd.0-usb-0:1:1.0-video-index0"  # as udev makes it

    def plug_in(node):
        link.unlink(missing_ok=True)
        (tmp_path / node).touch()
        link.symlink_to(node)

    plug_in("video2")
    with pytest.raises(CameraError, match="/dev/video2"):
        next(open_camera(source, CameraConfig()))
    plug_in("video0")
    assert np.array_equal(next(open_camera(source, CameraConfig())), BLUE)


def test_a_slow_reader_gets_the_newest_frame():
    all_given, done = threading.Event(), threading.Event()

    def camera():
        yield from (BLUE // (index + 1) for index in range(10))
        all_given.set()
        done.wait()

    with closing(LiveFeed("test", camera)) as feed:
        assert all_given.wait(PATIENCE_S)
        frame = feed.next_frame(0)
        assert (frame.index, frame.pixels_bgr.max(), feed.dropped) == (9, 25, 9)
        assert feed.next_frame(0) is None
        done.set()


def test_a_camera_that_fails_in_any_way_is_opened_again():
    faults = [CameraError("is unplugged"), RuntimeError("driver")]

    def camera():
        if faults:
            raise faults.pop()
        yield BLUE

    with closing(LiveFeed("test", camera)) as feed:
        assert wait_until(lambda: feed.next_frame(0.1)).index == 0
    assert not faults


@pytest.fixture
def clock(monkeypatch):
    clock = types.SimpleNamespace(now_s=0.0, monotonic=lambda: clock.now_s)
    monkeypatch.setattr("mien.capture.live.time", clock)
    return clock


def test_an_hour_of_hangs_piles_up_few_threads_and_the_camera_comes_back(clock):
    freed, threads_before = threading.Event(), threading.active_count()

    def camera():
        freed.wait()
        yield BLUE

    with closing(LiveFeed("test", camera)) as feed:
        while clock.now_s < 3600:
            clock.now_s += FIRST_PICTURE_WITHIN_S + 1
            assert feed.next_frame(0) is None
        assert "hangs" in feed.fault
        assert 1 < threading.active_count() - threads_before <= MAX_HUNG_THREADS
        freed.set()
        wait_until(lambda: feed.next_frame(0.1))
    wait_until(lambda: threading.active_count() <= threads_before)


def test_a_black_room_is_not_a_frozen_camera(clock):
    all_given, done = threading.Event(), threading.Event()

    def camera():
        for clock.now_s in range(60):
            yield np.zeros_like(BLUE)
        all_given.set()
        done.wait()

    with closing(LiveFeed("test", camera)) as feed:
        assert all_given.wait(PATIENCE_S)
        assert (feed.fault, feed.next_frame(0).index) == (None, 59)
        done.set()


def test_faults_that_never_read_the_same_do_not_fill_the_log(caplog):
    outage = Outage("camera")
    for number in range(1000):
        outage.failed(f"failed at rtsp://me:hunter2@cam, try {number}")
    assert len(caplog.records) == 5
    assert outage.fault == "failed at rtsp://cam, try 999"


def test_a_day_of_one_fault_logs_little_and_backs_off_to_a_cap(monkeypatch, caplog):
    now_s, outage, waits_s = 0.0, Outage("camera"), []
    monkeypatch.setattr("mien.common.outage.time", types.SimpleNamespace(monotonic=lambda: now_s))
    while now_s < 86_400:
        waits_s.append(outage.failed("is gone"))
        now_s += waits_s[-1]
    assert waits_s[0] < waits_s[1] < max(waits_s) == LONGEST_WAIT_S
    assert 100 < len(caplog.records) <= 145

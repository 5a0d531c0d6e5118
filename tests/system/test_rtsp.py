"""Network cameras, played by a real RTSP server."""

import itertools
import signal
from contextlib import closing

import numpy as np
import pytest

from fake_cameras import Demand
from mien.capture.cameras import camera_feed
from mien.capture.config import CameraConfig
from mien.capture.drivers.interface import CameraError
from mien.capture.drivers.rtsp import RtspCamera
from mien.capture.source import parse_source
from network_camera import H264, NetworkCamera
from support import MIEN, listening, wait_until, write_video


@pytest.fixture
def camera(start, tmp_path):
    return NetworkCamera(start, tmp_path)


@pytest.fixture(scope="module")
def counting_clip(tmp_path_factory):
    """Each picture shows its own number, in ten stripes that are black or white."""
    bits = np.arange(900)[:, None] >> np.arange(10) & 1
    stripes = (255 * bits).astype(np.uint8).repeat(16, axis=1)
    pictures = np.broadcast_to(stripes[:, None, :, None], (900, 64, 160, 3)).copy()
    return write_video(tmp_path_factory.mktemp("rtsp") / "counting.mp4", pictures, fps=30)


def number_on(picture):
    return int((picture[32, 8::16, 0] > 127) @ (1 << np.arange(10)))


@pytest.fixture
def still_clip(tmp_path):
    picture = np.zeros((64, 64, 3), np.uint8)
    picture[:32] = 200
    return write_video(tmp_path / "still.mp4", [picture] * 30, fps=30)


def pictures_at(url, demand=None):
    pictures = RtspCamera(parse_source(url)).pictures(demand or Demand())
    return (picture for picture in pictures if picture is not None)


def test_a_live_stream_alerts_hangs_and_comes_back(
    mosquitto, camera, start, port, sample, tmp_path
):
    calm = sample[:52]
    fear = sample[52:91]
    clip = write_video(tmp_path / "clip.mp4", calm + fear * 6)
    mosquitto()
    broker = f"mqtt://127.0.0.1:{port}"
    with listening(broker) as heard:
        device = start(*MIEN, "run", "--source", camera.url, "--broker", broker)
        wait_until(lambda: "cannot be opened" in device.stderr)
        server = camera.play(clip, f"{H264} -g 2")
        (begin,) = wait_until(lambda: heard.payloads("alerts"))
        server.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: heard.latest("summary")["mode"] == "no_camera")
        server.kill()
        camera.play(clip)
        wait_until(lambda: heard.latest("summary")["people"] == 1)
        assert device.stop() == 0
    _, end = heard.payloads("alerts")
    assert (begin["live"], end["cause"]) == (True, "camera_lost")
    assert "hunter2" not in device.stderr + str([message.payload for message in heard.messages])


def test_a_loop_slower_than_the_stream_does_not_fall_behind(camera, counting_clip):
    camera.play(counting_clip)
    with closing(camera_feed(parse_source(camera.url), CameraConfig())) as feed:
        first = wait_until(lambda: feed.next_frame(1))
        wait_until(lambda: feed.dropped >= 30)
        second = feed.next_frame(1)
    assert second.index - first.index > 25
    assert number_on(second.pixels_bgr) - number_on(first.pixels_bgr) == second.index - first.index


@pytest.mark.parametrize(
    "encoding",
    [
        f"{H264} -g 15",
        "-c:v libx264 -preset ultrafast -g 15 -bf 2",
        "-c:v mjpeg -huffman default -force_duplicated_matrix 1 -pix_fmt yuvj420p",
    ],
    ids=["h264", "b-frames", "mjpeg"],
)
def test_the_pictures_between_skipped_frames_are_whole(camera, counting_clip, encoding):
    camera.play(counting_clip, encoding)
    demand = Demand()
    demand.wants_picture = itertools.cycle([True] + [False] * 6).__next__
    pictures = list(itertools.islice(pictures_at(camera.url, demand), 5))
    steps = np.diff([number_on(picture) for picture in pictures])
    assert steps.min() > 0
    assert np.median(steps) == pytest.approx(7, abs=2)
    for picture in pictures:
        assert np.abs(picture[:, 8::16] - 127.5).min() > 100


def test_a_still_scene_with_rare_key_frames_is_neither_lost_nor_frozen(
    camera, still_clip, monkeypatch
):
    monkeypatch.setattr("mien.capture.freeze.FROZEN_AFTER_S", 0.2)
    camera.play(still_clip, f"{H264} -g 135")  # past the time-out of one read
    with closing(camera_feed(parse_source(camera.url), CameraConfig())) as feed:
        frames = []
        while len(frames) < 20:
            frame = feed.next_frame(0.1)
            assert feed.fault is None
            if frame:
                frames.append(frame)
    assert np.array_equal(frames[0].pixels_bgr, frames[-1].pixels_bgr)


def test_a_stream_whose_key_frames_repeat_is_frozen(camera, still_clip, monkeypatch):
    monkeypatch.setattr("mien.capture.freeze.FROZEN_AFTER_S", 0.2)
    camera.play(still_clip, f"{H264} -g 3 -qp 20")
    with pytest.raises(CameraError, match="frozen"):
        list(itertools.islice(pictures_at(camera.url), 300))


def test_a_certificate_must_be_trusted_and_for_that_host(camera, counting_clip, monkeypatch):
    camera.play(counting_clip)
    by_name = f"rtsps://me:hunter2@localhost:{camera.tls_port}/cam"
    with pytest.raises(CameraError, match="certificate"):
        next(pictures_at(by_name))
    monkeypatch.setenv("SSL_CERT_FILE", str(camera.certificate))
    assert next(pictures_at(by_name)).shape == (64, 160, 3)
    with pytest.raises(CameraError, match="certificate"):
        next(pictures_at(by_name.replace("localhost", "127.0.0.1")))


def test_a_stream_past_the_limit_of_pixels_is_refused(camera, counting_clip, monkeypatch):
    monkeypatch.setattr("mien.capture.drivers.rtsp.MAX_CAMERA_PIXELS", 160 * 64 - 1)
    camera.play(counting_clip)
    with pytest.raises(CameraError, match="lower its resolution"):
        next(pictures_at(camera.url))


def test_a_wrong_password_is_named_and_not_repeated(camera, counting_clip):
    camera.play(counting_clip)
    with pytest.raises(CameraError, match="Unauthorized") as raised:
        next(pictures_at(camera.url.replace("hunter2", "hunter3")))
    assert "hunter" not in str(raised.value)

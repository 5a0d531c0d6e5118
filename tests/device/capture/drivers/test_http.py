import itertools
import struct
from contextlib import closing

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fake_cameras import Demand
from http_camera import http_camera, jpeg_of
from mien.capture.config import CameraConfig
from mien.capture.drivers.http import HttpCamera
from mien.capture.drivers.http_login import HttpLogin
from mien.capture.drivers.interface import CameraError
from mien.capture.drivers.jpeg import JpegDecoder, jpegs_in
from mien.capture.source import parse_source
from mien.common.address import Address
from mien.mqtt.embedded_broker import free_port
from support import MIEN, listening, wait_until

BLUES = (40, 120, 200)
NOISE = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
PLAIN = jpeg_of(NOISE)
THUMBNAIL = b"Exif\0\0" + jpeg_of(NOISE[:8, :8])
JPEGS = [
    PLAIN,
    jpeg_of(NOISE, cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
    jpeg_of(NOISE, cv2.IMWRITE_JPEG_RST_INTERVAL, 1),
    PLAIN[:2] + b"\xff\xe1" + struct.pack(">H", len(THUMBNAIL) + 2) + THUMBNAIL + PLAIN[2:],
]


@pytest.fixture
def camera():
    pictures = [np.full((48, 64, 3), (blue, 0, 0), np.uint8) for blue in BLUES]
    with http_camera(map(jpeg_of, pictures)) as server:
        yield server


def take(count, url, demand=None):
    driver = HttpCamera(parse_source(url), CameraConfig(fps=120))
    with closing(driver.pictures(demand or Demand())) as frames:
        pictures = (picture for picture in frames if picture is not None)
        return list(itertools.islice(pictures, count))


@given(
    parts=st.lists(st.tuples(st.text().map(str.encode), st.sampled_from(JPEGS)), max_size=4),
    chunk_bytes=st.integers(1, 3000),
)
def test_pictures_are_found_whatever_lies_between_them_and_however_they_arrive(parts, chunk_bytes):
    stream = b"".join(between + jpeg for between, jpeg in parts)
    chunks = [stream[start : start + chunk_bytes] for start in range(0, len(stream), chunk_bytes)]
    assert list(jpegs_in(chunks)) == [jpeg for _, jpeg in parts]


@given(cut=st.integers(0, len(PLAIN) - 2))
def test_a_picture_that_is_cut_short_does_not_lose_the_stream(cut):
    assert list(jpegs_in([PLAIN[:cut], PLAIN, PLAIN]))[-1] == PLAIN


def test_a_damaged_picture_is_left_out_without_a_word(capfd):
    decoder = JpegDecoder()
    assert decoder.to_bgr(PLAIN[:-600] + PLAIN[-2:]) is None
    assert all(decoder.to_bgr(jpeg).shape == NOISE.shape for jpeg in JPEGS)
    assert capfd.readouterr().err == ""


def test_a_picture_past_the_limit_is_refused_by_its_header():
    size_at = PLAIN.index(b"\xff\xc0") + 5
    with pytest.raises(CameraError, match="20 megapixels"):
        next(jpegs_in([PLAIN[:size_at] + struct.pack(">HH", 5000, 5000)]))


@pytest.mark.parametrize("path", ["esp32", "go2rtc", "sloppy", "snapshot", "snapshot_then_hang_up"])
@pytest.mark.parametrize("login", [None, "Basic", "Digest"])
def test_each_kind_of_camera_gives_its_pictures_in_their_colours(camera, path, login):
    camera.login = login
    colours = [picture[0, 0] for picture in take(4, camera.url(f"{path}?name=entrée 1"))]
    assert all(green < 4 and red < 4 for _, green, red in colours)
    assert len({min(BLUES, key=lambda sent: abs(sent - int(blue))) for blue, _, _ in colours}) > 1
    assert "Authorization" not in camera.requests[0].headers


def test_snapshots_share_a_connection_and_outlast_a_nonce(camera):
    camera.login = "Digest"
    driver = HttpCamera(parse_source(camera.url("snapshot")), CameraConfig(fps=120))
    with closing(driver.pictures(Demand())) as frames:
        list(itertools.islice(frames, 4))
        assert len(camera.requests) == 5
        assert len({request.client_address for request in camera.requests[1:]}) == 1
        camera.nonce = "second"
        assert next(frames) is not None


def test_a_digest_with_sha_256_is_the_one_in_its_standard(monkeypatch):
    """The example of RFC 7616, section 3.9.1."""
    cnonce = "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ"
    monkeypatch.setattr("secrets.token_hex", lambda _: cnonce)
    login = HttpLogin(Address("http", "camera", 80, "Mufasa", "Circle of Life"))
    nonce = "7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"
    fields = f'realm="http-auth@example.org", qop="auth, auth-int", nonce="{nonce}"'
    login.answer(['Basic realm="camera"', f"Digest {fields}, algorithm=SHA-256"])
    proof = login.headers("/dir/index.html")["Authorization"]
    assert b"753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1" in proof


def test_with_nobody_watching_one_snapshot_is_asked_for_in_each_tick(camera, monkeypatch):
    slept_s = [100.1]
    demand = Demand(ticks_only=True)
    demand.now_s = lambda: sum(slept_s)
    monkeypatch.setattr("mien.capture.drivers.http.time.sleep", slept_s.append)
    take(4, camera.url("snapshot"), demand)
    assert slept_s[1:] == pytest.approx([0.15, 0.25, 0.25])


def test_a_stream_that_comes_faster_than_it_is_decoded_is_skipped_through(camera, monkeypatch):
    """Each frame takes 1 unit of time to read, and 10 to decode."""
    spent = []
    demand = Demand()
    demand.now_s = lambda: sum(spent)
    monkeypatch.setattr(JpegDecoder, "to_bgr", lambda *_: spent.append(10) or NOISE)
    camera.period_s = 0.001
    with closing(
        HttpCamera(parse_source(camera.url("go2rtc")), CameraConfig()).pictures(demand)
    ) as frames:
        for _ in itertools.islice(frames, 30):
            spent.append(1)
    assert spent.count(10) == 3


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("page", "sends no JPEG; give the address of its MJPEG stream"),
        ("video", "or use rtsp://"),
        ("moved", "points to another address"),
        ("missing", "404 Not Found"),
        ("echo", "no whole HTTP answer"),
        ("endless", "more than 16 MB"),
    ],
)
def test_a_wrong_address_is_named_and_not_repeated(camera, path, words):
    with pytest.raises(CameraError, match=words) as raised:
        take(1, camera.url(f"{path}?password=hunter2"))
    assert "hunter2" not in str(raised.value)
    assert len(camera.requests) == 1


def test_a_trickle_is_given_up(camera, monkeypatch):
    monkeypatch.setattr("mien.capture.drivers.http.PICTURE_WITHIN_S", 0.3)
    with pytest.raises(CameraError, match=r"no whole JPEG|does not answer"):
        take(1, camera.url("trickle"))


@pytest.mark.parametrize("login", ["Basic", "Digest"])
def test_a_wrong_password_is_tried_once(camera, login):
    camera.login = login
    with pytest.raises(CameraError, match="check the user name and the password"):
        take(1, camera.url("esp32", login="me:wrong"))
    assert len(camera.requests) == 2


def test_no_password_reaches_the_log_or_the_broker(broker, start):
    url = f"HTTP://me:hunter2@127.0.0.1:{free_port()}/hunter2?pwd=hunter2"
    with listening(broker) as heard:
        device = start(*MIEN, "run", "--source", url, "--broker", broker)
        wait_until(lambda: "cannot be reached" in str(heard.texts("health")))
        assert device.stop() == 0
    assert "cannot be reached" in device.stderr
    assert "hunter2" not in device.stderr + str([message.payload for message in heard.messages])

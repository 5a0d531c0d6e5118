import ssl
import subprocess

import pytest

from fake_cameras import Demand
from http_camera import http_camera, jpeg_of
from mien.capture.config import CameraConfig
from mien.capture.drivers.http import HttpCamera
from mien.capture.drivers.interface import CameraError
from mien.capture.source import parse_source
from network_camera import SELF_SIGNED


def first_picture(url):
    return next(HttpCamera(parse_source(url), CameraConfig()).pictures(Demand()))


def test_a_certificate_must_be_trusted_and_for_that_host(face, tmp_path, monkeypatch):
    subprocess.run(SELF_SIGNED.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    with http_camera([jpeg_of(face)]) as camera:
        camera.socket = tls.wrap_socket(camera.socket, server_side=True)
        url = f"https://localhost:{camera.server_port}/snapshot"
        with pytest.raises(CameraError, match="certificate"):
            first_picture(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        assert first_picture(url).shape == face.shape
        with pytest.raises(CameraError, match="certificate"):
            first_picture(url.replace("localhost", "127.0.0.1"))

"""Real servers, on loopback."""

import getpass
import shutil
import socket

import pytest

from mien.mqtt.embedded_broker import free_port
from support import wait_until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def mosquitto(start, tmp_path, port):
    def launch(settings="allow_anonymous true"):
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        config = tmp_path / "mosquitto.conf"
        config.write_text(f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\n{settings}\n")
        broker = start(program, "-c", config)
        wait_until(lambda: is_listening(port))
        return broker

    return launch


@pytest.fixture
def rtsp_camera(start, tmp_path):
    """Gives a function that starts a server playing a clip in a loop, and the stream's address."""
    port = free_port()
    config = tmp_path / "mediamtx.yml"
    config.write_text(
        f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n"
        "rtmp: false\nhls: false\nwebrtc: false\nsrt: false\npaths: {cam: {}}\n"
        "authInternalUsers:\n"
        "- {user: me, pass: hunter2, permissions: [{action: publish}, {action: read}]}\n"
    )
    url = f"rtsp://me:hunter2@127.0.0.1:{port}/cam"

    def launch(clip):
        server = start("mediamtx", config, cwd=tmp_path)
        wait_until(lambda: is_listening(port))
        encode = "-c:v libx264 -preset ultrafast -tune zerolatency -g 6 -f rtsp -rtsp_transport tcp"
        start("ffmpeg", "-nostdin", "-re", "-stream_loop", "-1", "-i", clip, *encode.split(), url)
        return server

    return launch, url

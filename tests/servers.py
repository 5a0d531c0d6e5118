"""Real servers, on loopback."""

import getpass
import shutil
import socket

import pytest

from mien.mqtt.embedded_broker import free_port
from network_camera import NetworkCamera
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
    camera = NetworkCamera(start, tmp_path)
    return camera.play, camera.url

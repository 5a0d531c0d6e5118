"""The image and the add-on, built and run by Podman, in a network of loopback alone.

Their base is made here from Debian's packages, so no registry of images is needed.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from debian import debian_root, loopback_only
from home_supervisor import TOKEN, supervisor
from http_camera import http_camera, jpeg_of
from support import ROOT, listening, wait_until

BASE = "localhost/mien-test-base"
AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
# As in compose.yaml.
HARDENED = ["--read-only", "--tmpfs=/tmp", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
# Podman's own are higher than some hosts allow.
LIMITS = ["--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"]
OWN_PAGE = {"X-Mien": "1"}
INGRESS = "127.0.0.2"


def podman(*arguments, **options):
    done = subprocess.run(["podman", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return (done.stderr if arguments[0] == "logs" else done.stdout).strip()


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    root = debian_root("trixie", ["python3-venv", "ca-certificates", "tzdata"], "--variant=minbase")
    shutil.copy(AUTHORITIES, f"{root}{AUTHORITIES}")  # so that pip trusts what the host's does
    archive = shutil.make_archive(tmp_path_factory.mktemp("base") / "base", "tar", root)
    path = "PATH=/usr/local/bin:/usr/sbin:/usr/bin"
    podman("import", f"--change=ENV {path}", f"--change=ENV PIP_CERT={AUTHORITIES}", archive, BASE)
    tags = [BASE]

    def build(tag, *arguments):
        # Docker's format, since only that has a health check.
        options = ["--format=docker", "--network=host", "--pull-never", f"--build-arg=BASE={BASE}"]
        podman("build", *options, "--tag", tag, *arguments, cwd=ROOT)
        tags.append(tag)
        return tag

    yield build
    podman("rmi", "--force", *reversed(tags))


@pytest.fixture
def image(build):
    return build("localhost/mien-test", "-f", "firmware_config/container/Dockerfile", ".")


@pytest.fixture
def addon_image(build):
    subprocess.run(["make", "addon"], cwd=ROOT, check=True)
    return build("localhost/mien-test-addon", "dist/addon/mien")


@contextmanager
def running(*arguments):
    container = podman("run", "--detach", "--network=host", *LIMITS, *arguments)
    try:
        yield container
    finally:
        print(podman("logs", container))
        podman("rm", "--force", "--volumes", container)


def is_healthy(container):
    return subprocess.run(["podman", "healthcheck", "run", container]).returncode == 0


def user_of(container):
    """Of the process that the container was started with."""
    return Path("/proc", podman("inspect", "--format={{.State.Pid}}", container)).stat().st_uid


def stop(container):
    podman("stop", container)
    return int(podman("inspect", "--format={{.State.ExitCode}}", container))


def status_of(port, path, *, headers=(), source="127.0.0.1"):
    connection = HTTPConnection("127.0.0.1", port, source_address=(source, 0))
    connection.request("GET", path, headers=dict(headers))
    return connection.getresponse().status


def test_the_image_alerts_as_a_plain_user_and_knows_its_health(
    image, mosquitto, port, sample, tmp_path
):
    broker = f"mqtt://127.0.0.1:{port}"
    with loopback_only(), http_camera(map(jpeg_of, sample), period_s=0.25) as camera:
        mosquitto()
        example = (ROOT / "firmware_config/container/mien.example.toml").read_text()
        config = example.replace("mqtt://mosquitto", broker)
        config = config.replace("rtsp://USER:PASSWORD@HOST:554/PATH", camera.url("esp32"))
        (tmp_path / "mien.toml").write_text(config)
        mount = f"--volume={tmp_path}/mien.toml:/config/mien.toml:ro"
        with listening(broker) as heard, running(*HARDENED, mount, image) as container:
            wait_until(lambda: heard.payloads("alerts"))
            assert user_of(container) == 1000
            assert is_healthy(container)
            token = podman("exec", container, "cat", "/data/state/cameras/hall/view-token")
            assert status_of(8765, "/api/about") == 401
            with_token = {"Authorization": f"Bearer {token}"}
            assert status_of(8765, "/api/about", headers=with_token) == 200

            podman("kill", "--signal=STOP", container)
            wait_until(lambda: not is_healthy(container))
            podman("kill", "--signal=CONT", container)
            wait_until(lambda: is_healthy(container))
            assert stop(container) == 0
            log = podman("logs", container)
    assert token not in log
    assert "hunter2" not in log


def test_the_addon_takes_the_supervisors_broker_and_admits_ingress_alone(
    addon_image, mosquitto, port, sample, tmp_path
):
    service = {"host": "127.0.0.1", "port": port, "username": "addons", "password": "hunter2"}
    data = tmp_path / "data"
    data.mkdir()
    with (
        loopback_only(),
        http_camera(map(jpeg_of, sample), period_s=0.25) as camera,
        supervisor({"mqtt": service}) as url,
    ):
        mosquitto()
        cameras = [{"device": "hall", "source": camera.url("go2rtc"), "rotate": "0"}]
        (data / "options.json").write_text(json.dumps({"cameras": cameras}))
        (data / "options.json").chmod(0o600)
        own_command = json.loads(podman("inspect", "--format={{json .Config.Cmd}}", addon_image))
        command = [word for word in own_command if not word.startswith(("--supervisor", "--proxy"))]
        command += [f"--supervisor={url}", f"--proxy={INGRESS}"]
        given = [f"--volume={data}:/data", f"--env=SUPERVISOR_TOKEN={TOKEN}", "--env=TZ=Asia/Tokyo"]
        with (
            listening(f"mqtt://127.0.0.1:{port}") as heard,
            running(*given, addon_image, *command) as container,
        ):
            wait_until(lambda: heard.payloads("alerts"))
            assert user_of(container) == 1000
            assert is_healthy(container)
            assert status_of(8099, "/api/about", headers=OWN_PAGE, source=INGRESS) == 200
            assert status_of(8099, "/api/about", headers=OWN_PAGE) == 401
            assert stop(container) == 0
            assert "hunter2" not in podman("logs", container)
    assert (data / "state/cameras/hall/history.sqlite").exists()

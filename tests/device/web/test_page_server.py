"""Who is let in, and what the page's requests do."""

import http.client
import socket
import stat
from urllib.parse import urlsplit

import pytest
from flask import Flask

from mien.common.errors import MienError
from mien.deploy.device_file import read_device_file
from mien.web.config import ServerConfig
from mien.web.serving import serving
from support import assert_refused, mien

TOKEN = "0123456789abcdef"
EVERY_REQUEST = [
    ("GET", "/api/about"),
    ("GET", "/api/now"),
    ("GET", "/api/cameras"),
    ("GET", "/api/history?start_s=0&end_s=60&step_s=60"),
    ("GET", "/api/corrections"),
    ("GET", "/api/resting-faces"),
    ("POST", "/api/resting-faces?name=Kim&track=1"),
    ("DELETE", "/api/resting-faces/absent"),
    ("GET", "/api/lessons"),
    ("POST", "/api/lessons?label=fear&track=1"),
    ("DELETE", "/api/lessons/absent"),
    ("POST", "/api/commands"),
    ("PUT", "/api/hidden-pages/a"),
    ("DELETE", "/api/hidden-pages/a"),
]


def status_of(url, path, method="GET", *, token=None, host=None, body=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    if host:
        headers["Host"] = host
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request(method, path, body, headers)
    return connection.getresponse().status


def token_in(url):
    return urlsplit(url).fragment.removeprefix("token=")


def test_with_no_token_given_one_is_made_and_only_the_printed_address_opens(device):
    with device.serving():
        for method, path in EVERY_REQUEST:
            assert status_of(device.url, path, method) == 401
        assert device.commands.take() is None
        first_token = token_in(device.url)
        assert len(first_token) >= 32
        assert status_of(device.url, "/api/now", token=first_token) == 200
    with device.serving():
        assert status_of(device.url, "/api/now", token=first_token) == 401


def test_the_users_own_token_is_never_printed_and_guards_all_but_the_empty_page(device):
    with device.serving(token=TOKEN):
        assert TOKEN not in device.announcement
        assert status_of(device.url, "/") == status_of(device.url, "/scripts/page.js") == 200
        assert status_of(device.url, "/api/now", token=TOKEN, host="hall.local") == 200
        for wrong in (TOKEN[:-1], "é"):
            assert status_of(device.url, "/api/now", token=wrong) == 401


@pytest.mark.parametrize("variable", ["JOURNAL_STREAM", "NOTIFY_SOCKET", "MIEN_HEALTH_FILE"])
def test_a_service_keeps_its_token_in_a_private_file_and_out_of_its_log(
    device, monkeypatch, variable
):
    monkeypatch.setenv(variable, "8:1234")
    path = device.folder / "view-token"
    with device.serving():
        token = path.read_text().strip()
        assert token not in device.announcement
        assert str(path) in device.announcement
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with device.serving():
        assert status_of(device.url, "/api/now", token=token) == 200


def test_a_damaged_token_file_is_replaced_and_an_unusable_one_stops_nothing(device, monkeypatch):
    monkeypatch.setenv("JOURNAL_STREAM", "8:1234")
    path = device.folder / "view-token"
    path.write_bytes(b"\xff")
    with device.serving():
        assert status_of(device.url, "/api/now", token=path.read_text().strip()) == 200
    path.unlink()
    path.mkdir()
    with device.serving():
        assert "set view.token" in device.announcement
        assert status_of(device.url, "/api/now") == 401


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/api/commands", "reboot", 409),
        ("POST", "/api/lessons?label=fear&track=1", None, 409),
        ("DELETE", "/api/lessons/absent", None, 409),
        ("DELETE", "/api/resting-faces/absent", None, 409),
        ("GET", "/api/now?camera=shed", None, 404),
        ("GET", "/api/history", None, 400),
        ("GET", "/api/history?start_s=0&end_s=99999999&step_s=60", None, 400),
        ("GET", "/api/history?start_s=0&end_s=60&step_s=0", None, 400),
        ("GET", "/api/history?start_s=nan&end_s=60&step_s=60", None, 400),
        ("POST", "/api/commands", "x" * 5000, 413),
    ],
)
def test_a_bad_request_is_refused(device, method, path, body, status):
    with device.serving(token=TOKEN):
        assert status_of(device.url, path, method, token=TOKEN, body=body) == status


def test_only_the_proxy_itself_needs_no_token_and_may_frame_the_page(device):
    def ask(source, headers):
        address = urlsplit(device.url).netloc
        connection = http.client.HTTPConnection(address, source_address=(source, 0))
        connection.request("GET", "/api/now", headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.getheader("Content-Security-Policy").split()[-1]

    own_page = {"X-Mien": "1"}
    with device.serving(proxy="127.0.0.2"):
        assert "token=" not in device.announcement
        assert ask("127.0.0.2", own_page) == (200, "'self'")
        assert ask("127.0.0.2", {})[0] == 403
        assert ask("127.0.0.1", own_page | {"X-Forwarded-For": "127.0.0.2"}) == (401, "'none'")


def test_a_proxy_is_named_by_its_address(tmp_path):
    path = tmp_path / "mien.toml"
    path.write_text('view.proxy = "supervisor"')
    assert_refused(mien("run", "--config", path), "view.proxy", "IP address")


def test_metrics_with_no_token_answer_to_loopback_names_only():
    app = Flask(__name__)
    app.add_url_rule("/", view_func=lambda: "up")
    with serving(app, ServerConfig(address=0), "metrics") as url:
        assert status_of(url, "/", host="LocalHost:1") == status_of(url, "/", host="[::1]") == 200
        assert status_of(url, "/", host="site.example") == 403
    with (
        pytest.raises(MienError, match=r"metrics\.token"),
        serving(app, ServerConfig(address="0.0.0.0:0"), "metrics"),
    ):
        pass


def test_a_device_file_needs_a_token_for_an_open_address(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text('mqtt.broker = "mqtt://a"\nview.address = "0.0.0.0:1"')
    with pytest.raises(MienError, match=r"view\.token"):
        read_device_file(path)


def test_a_taken_port_is_refused(story):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_refused(mien("run", "--source", story, "--view", taken.getsockname()[1]), "in use")

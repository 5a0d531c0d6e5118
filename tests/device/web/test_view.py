import http.client
import json
import socket
from contextlib import contextmanager

import cv2
import pytest

from mien.common.errors import MienError
from mien.deploy.device_file import read_device_file
from mien.learning.lessons import Lessons
from mien.mqtt.inbox import Inbox
from mien.runtime.config import ServerConfig
from mien.web.app import view_app
from mien.web.hints import hints
from mien.web.live_state import Board
from mien.web.serving import serving
from support import assert_refused, mien

OWN = {"X-Requested-With": "mien"}
TOKEN = "0123456789abcdef"


@pytest.fixture
def served(bundle, tmp_path):
    @contextmanager
    def served(**settings):
        app = view_app("hall", Board(), Inbox(), Lessons(tmp_path, bundle), 0.7)
        with serving(app, ServerConfig(address=0, **settings), "view") as url:

            def ask(path, headers, method="GET", body=None):
                connection = http.client.HTTPConnection(url.split("/")[2])
                connection.request(method, path, body, headers)
                answer = connection.getresponse()
                return answer.status, answer.read().decode()

            yield ask

    return served


def test_without_a_token_only_loopback_names_and_the_pages_own_requests_pass(served):
    with served() as ask:
        assert json.loads(ask("/api/now", OWN)[1])["mode"] == "no_camera"
        assert ask("/", {"Host": "LocalHost:1"})[0] == ask("/", {"Host": "[::1]"})[0] == 200
        assert ask("/api/now", {})[0] == ask("/api/now", OWN | {"Host": "site.example"})[0] == 403
        assert ask("/api/commands/reboot", OWN, "POST")[0] == 404
        assert ask("/api/lessons?label=fear&track=1", OWN, "POST")[0] == 409
        assert ask("/api/lessons/absent", OWN, "DELETE")[0] == 409
        assert ask("/api/commands/pause", OWN, "POST", "x" * 5000)[0] == 413


def test_a_token_is_wanted_for_all_but_the_empty_page(served):
    with served(token=TOKEN) as ask:
        assert ask("/", {})[0] == ask("/page.js", {})[0] == 200
        for given, status in {"": 401, TOKEN[:-1]: 401, "é": 401, TOKEN: 200}.items():
            headers = OWN | {"Authorization": f"Bearer {given}", "Host": "hall.local"}
            assert ask("/api/now", headers)[0] == status


def test_an_open_address_without_a_token_and_a_taken_port_are_refused(story, tmp_path):
    assert_refused(mien("run", "--source", story, "--view", "0.0.0.0:0"), "view.token")
    (path := tmp_path / "a.toml").write_text('mqtt.broker = "mqtt://a"\nview.address = "0.0.0.0:1"')
    with pytest.raises(MienError, match=r"view\.token"):
        read_device_file(path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_refused(mien("run", "--source", story, "--view", taken.getsockname()[1]), "in use")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda p: cv2.resize(p, None, fx=0.2, fy=0.2), "Too far"),
        (lambda p: p // 20, "Too dark"),
        (lambda p: p[:, 265:].copy(), "cut off"),
        (lambda p: p[:, :100].copy(), "No face"),
        (lambda p: p, "Learning"),
    ],
)
def test_hints_say_what_to_change(pipeline, face, change, words):
    (hint,) = hints(picture := change(face), pipeline.step(picture, 0))
    assert words in hint

"""A real Home Assistant with mien's blueprint and card, as the tests see it from outside."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import groupby

import yaml

from mien.mqtt.embedded_broker import free_port
from support import ROOT, json_lines, wait_until

CORE = [ROOT / ".cache/home-assistant/bin/python", ROOT / "tests/home_assistant/inside/core.py"]
BLUEPRINT = ROOT / "firmware_config/home-assistant/blueprint.yaml"
CARD = ROOT / "firmware_config/home-assistant/card.yaml"
PHONE = "Kim's phone"
ALERT = "event.mien_hall_alert"
_ONBOARDED = {"version": 4, "data": {"done": ["user", "core_config", "analytics", "integration"]}}


def _furnish(folder):
    for part in ("blueprints/automation", ".storage"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    shutil.copy(BLUEPRINT, folder / "blueprints/automation/mien.yaml")
    (folder / "configuration.yaml").touch()
    (folder / ".storage/onboarding").write_text(json.dumps(_ONBOARDED))
    dashboard = {"views": [{"cards": [yaml.safe_load(CARD.read_text())]}]}
    (folder / "ui-lovelace.yaml").write_text(json.dumps(dashboard))


class Home:
    def __init__(self, start, folder, broker_port):
        _furnish(folder)
        http_port = free_port()
        self.url = f"http://127.0.0.1:{http_port}/"
        self.running = start(*CORE, folder, broker_port, http_port, stdin=subprocess.PIPE)
        self._wait_until(lambda: self.states("core"))

    def _wait_until(self, condition):
        wait_until(lambda: condition() or self.running.process.poll())
        assert condition(), self.running.stderr

    def changes(self, name):
        whole_lines = self.running.stdout.rpartition("\n")[0]
        return [change for change in json_lines(whole_lines) if change["name"] == name]

    def states(self, name):
        return [state for state, _ in groupby(change["state"] for change in self.changes(name))]

    def events(self):
        """The id and type of the event that each change of the alert entity showed."""
        shown = [change["attributes"] for change in self.changes(ALERT)]
        return [(event["id"], event["event_type"]) for event in shown if event.get("id")]

    def await_state(self, name, state):
        wait_until(lambda: self.states(name)[-1:] == [state])

    def do(self, deed, *arguments):
        """Runs a method of `Owner` in inside/core.py."""
        done_before = len(self.changes("done"))
        self.running.process.stdin.write(f"{json.dumps([deed, *arguments])}\n".encode())
        self.running.process.stdin.flush()
        self._wait_until(lambda: len(self.changes("done")) > done_before)

    def call(self, service, entity, **data):
        domain = entity.partition(".")[0]
        self.do("call", f"{domain}.{service}", {"entity_id": entity, **data})

    def press(self, notification, title):
        (button,) = [b for b in notification["data"]["actions"] if b["title"] == title]
        self.do("press", button["action"])

    @contextmanager
    def dashboard(self, browser):
        """Home Assistant's own front end, with the card. It reaches no other address."""
        with browser.new_context(viewport={"width": 420, "height": 700}) as context:
            context.route(lambda url: not url.startswith(self.url), lambda route: route.abort())
            page = context.new_page()
            page.goto(self.url)
            yield page

    def stop(self):
        self.running.process.stdin.close()
        assert self.running.wait() == 0
        complaints = r"^(?:ERROR|WARNING:homeassistant\.(?:components|helpers\.template)).*"
        assert re.findall(complaints, self.running.stderr, re.MULTILINE) == []

"""`mien watch`, and the example access list, against Mosquitto."""

import getpass
import os
import pty
import re
import select
import selectors
import shutil
import subprocess
import urllib.request

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from prometheus_client.parser import text_string_to_metric_families

from fleets import alert, encoded, summary
from servers import is_listening
from support import MIEN, ROOT, connected, json_lines, mien, wait_until

DEVICES = 500
ALERTS_EACH = 4


class Crowd:
    """A connection for each device, all served by one thread."""

    def __init__(self, port):
        self.clients = {}
        self._ready = selectors.DefaultSelector()
        self._sent = []
        for name in (f"d{number:03}" for number in range(DEVICES)):
            self.clients[name] = client = Client(CallbackAPIVersion.VERSION2, name)
            client.will_set(f"mien/{name}/status", "offline", qos=1, retain=True)
            client.connect("127.0.0.1", port, keepalive=600)
            self._ready.register(client.socket(), selectors.EVENT_READ, client)

    def send(self, name, topic, payload):
        retain = topic != "alerts"
        self._sent.append(self.clients[name].publish(f"mien/{name}/{topic}", payload, 1, retain))

    def flush(self):
        while self._sent:
            for key, _ in self._ready.select(0.1):
                key.data.loop_read()
                key.data.loop_write()
            self._sent = [sent for sent in self._sent if not sent.is_published()]


def metric(url, name):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        families = text_string_to_metric_families(answer.read().decode())
        samples = [sample for family in families for sample in family.samples]
    return sum(sample.value for sample in samples if sample.name == name)


def test_500_devices_alert_at_once_and_none_is_missed(mosquitto, start, port):
    mosquitto()  # with its default queue, which this burst overflows
    crowd = Crowd(port)
    url = f"mqtt://127.0.0.1:{port}"
    sent = []
    for name in crowd.clients:
        crowd.send(name, "status", "online")
        crowd.send(name, "summary", encoded(summary([], name)))
    crowd.flush()
    watch = start(*MIEN, "watch", "--broker", url, "--json", "--metrics", "0")
    metrics = wait_until(lambda: re.search(r"http://\S+", watch.stderr))[0]
    wait_until(lambda: metric(metrics, "mien_people") == DEVICES)
    for name in crowd.clients:
        alerts = [alert(f"{name}-{number}", name) for number in range(ALERTS_EACH)]
        events = [event for start_and_end in alerts for event in start_and_end]
        for index, event in enumerate(events):
            copies = 1 + index % 2
            for _ in range(copies):
                crowd.send(name, "alerts", encoded(event))
            crowd.send(name, "summary", encoded(summary(events[: index + 1], name)))
        sent += [(name, event.id, event.event) for event in events]
    crowd.flush()
    wait_until(lambda: watch.stdout.count("\n") >= len(sent))
    assert metric(metrics, "mien_alerts_total") == DEVICES * ALERTS_EACH
    for client in crowd.clients.values():
        client.socket().close()
    wait_until(lambda: metric(metrics, "mien_online") == 0)
    assert watch.stop() == 0
    told = [(event["device"], event["id"], event["event"]) for event in json_lines(watch.stdout)]
    assert sorted(told) == sorted(sent)


def test_on_a_terminal_watch_is_a_live_table(mosquitto, port):
    mosquitto()
    url = f"mqtt://127.0.0.1:{port}"
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows(words):
        if select.select([screen], [], [], 0.1)[0]:
            shown.extend(os.read(screen, 1 << 16))
        return words.encode() in shown

    settings = os.environ | {"TERM": "xterm", "COLUMNS": "120", "LINES": "30"}
    command = [*MIEN, "watch", "--broker", url]
    with (
        subprocess.Popen(command, stdout=terminal, env=settings) as watch,
        connected(url) as client,
    ):
        try:
            client.publish("mien/hall/status", "online", qos=1, retain=True)
            wait_until(lambda: shows("1 of 1 online, 0 alerting"))
            opened = summary([alert("a", reason="eyes \x1b]0;title\x07 wide")[0]])
            client.publish("mien/hall/summary", encoded(opened), qos=1)
            wait_until(lambda: shows("UTC: eyes"))
        finally:
            watch.terminate()
    assert watch.returncode == 0
    assert b"\x1b]" not in shown


def test_the_example_keeps_each_device_to_its_own_topics(start, port, story, tmp_path):
    examples = ROOT / "firmware_config"
    make_certificate = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=b -keyout broker.key -out broker.pem"
        " -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(make_certificate.split(), cwd=tmp_path, check=True)
    shutil.copy(examples / "mosquitto.example.acl", tmp_path / "acl")
    (tmp_path / "passwords").touch()
    for user in ("hall", "door", "watcher", "homeassistant"):
        subprocess.run(["mosquitto_passwd", "-b", tmp_path / "passwords", user, "pw"], check=True)
        (tmp_path / f"{user}.toml").write_text(
            f'[mqtt]\nbroker = "mqtts://127.0.0.1:{port}"\nca_file = "broker.pem"\n'
            f'username = "{user}"\npassword = "pw"\n'
        )
    config = (examples / "mosquitto.example.conf").read_text()
    config = config.replace("/etc/mosquitto/mien", str(tmp_path))
    config = config.replace("8883", f"{port} 127.0.0.1")
    (tmp_path / "broker.conf").write_text(f"user {getpass.getuser()}\n{config}")
    start(shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", tmp_path / "broker.conf")
    wait_until(lambda: is_listening(port))
    watcher = start(*MIEN, "watch", "--config", tmp_path / "watcher.toml")
    neighbour = start(*MIEN, "watch", "--config", tmp_path / "door.toml")
    wait_until(lambda: "is connected" in watcher.stderr and "is connected" in neighbour.stderr)
    for name in ("door", "hall"):
        run = ["run", "--config", tmp_path / "hall.toml", "--source", story, "--fast"]
        assert mien(*run, "--device", name).returncode == 0
    wait_until(lambda: "hall  offline" in watcher.stdout)
    assert watcher.stdout.count("alert start") == 1
    assert "door" not in watcher.stdout
    assert neighbour.stdout == ""
    listen = f"mosquitto_sub -h 127.0.0.1 -p {port} --cafile broker.pem -u homeassistant -P pw -W 1"
    found = subprocess.run(
        [*listen.split(), "-F", "%t", "-t", "homeassistant/#"], capture_output=True, cwd=tmp_path
    )
    assert found.stdout == b"homeassistant/device/hall/mien/config\n"
    forgetting = mien("forget", "hall", "--config", tmp_path / "hall.toml")
    assert (forgetting.returncode, forgetting.stderr) == (0, "")
    assert "removed homeassistant/device/hall/mien/config" in forgetting.stdout

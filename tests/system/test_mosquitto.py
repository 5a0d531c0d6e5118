import json
import signal
import subprocess
import time
from contextlib import closing

import pytest

from cards import write_card
from fleets import alert
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP
from mien.common.commands import CommandQueue
from mien.common.errors import MienError
from mien.deploy.device_file import read_device_file
from mien.deploy.host.provision import provision
from mien.mqtt.config import MqttConfig
from mien.mqtt.conversation import check_round_trip
from mien.mqtt.inbox import Inbox
from mien.mqtt.link import Link
from mien.mqtt.outbox import Outboxes
from mien.mqtt.publisher import STATE_FRESH_S, Publisher
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, read_ravdess, reel
from support import MIEN, connected, data_folder, listening, mien, wait_until


@pytest.fixture
def url(port):
    return f"mqtt://127.0.0.1:{port}"


def joined_reel(actor, folder):
    """The video, and when its fear begins and ends."""
    clips = reel(read_ravdess(data_folder()), actor)
    emotions = [clip.emotion for clip in clips for _ in read_frames(clip.path)]
    (folder / "list.txt").write_text("".join(f"file '{clip.path}'\n" for clip in clips))
    join = "ffmpeg -v error -f concat -safe 0 -i list.txt -c copy reel.mp4"
    subprocess.run(join.split(), cwd=folder, check=True)
    first = emotions.index("fearful")
    return folder / "reel.mp4", first / 4, (first + emotions.count("fearful")) / 4


@pytest.mark.parametrize("actor", HELD_OUT_ACTORS)
def test_a_strangers_fear_reaches_mosquitto_sub(
    bundle, mosquitto, start, port, url, tmp_path, actor
):
    assert str(actor) not in bundle.description.provenance[-1].partition("actors")[2]
    video, fear_from_s, fear_to_s = joined_reel(actor, tmp_path)
    mosquitto()
    with connected(url) as client:
        client.publish("mien/ready", "ready", qos=1, retain=True).wait_for_publish()
    subscriber = start(
        "mosquitto_sub", "-h", "127.0.0.1", "-p", port, "-q", 1, "-v", "-t", "mien/#"
    )
    wait_until(lambda: "ready" in subscriber.stdout)
    run = mien("run", "--source", video, "--fast", "--broker", url, "--device", "a")
    assert run.returncode == 0, run.stderr
    wait_until(lambda: "mien/a/status offline" in subscriber.stdout)
    lines = [line.partition(" ") for line in subscriber.stdout.splitlines()]
    events = [json.loads(payload) for topic, _, payload in lines if topic == "mien/a/alerts"]
    assert [event["event"] for event in events] == ["start", "end"]
    begin, end = events
    assert fear_from_s < begin["t"] < fear_to_s < end["t"]
    assert (end["id"], end["cause"]) == (begin["id"], "calmed")


def test_the_broker_may_come_late_and_restart(mosquitto, start, url):
    device = start(*MIEN, "run", "--source", SAMPLE_CLIP, "--broker", url)
    wait_until(lambda: "cannot be reached" in device.stderr)
    broker = mosquitto()
    with listening(url) as heard:
        (begin,) = wait_until(lambda: heard.payloads("alerts"))
    broker.kill()
    mosquitto()
    with listening(url) as heard:
        wait_until(lambda: heard.texts("status") == ["online"] and heard.payloads("summary"))
        assert device.wait() == 0
        wait_until(lambda: "offline" in heard.texts("status"))
    events = heard.payloads("summary")[-1]["events"]
    assert [event["event"] for event in events] == ["start", "end"]
    assert {event["id"] for event in events} == {begin["id"]}


def test_a_crash_sends_the_will_and_the_next_run_ends_the_alert(mosquitto, start, url):
    mosquitto()
    command = [*MIEN, "run", "--broker", url, "--device", "hall"]
    with listening(url) as heard:
        device = start(*command, "--source", SAMPLE_CLIP)
        (begin,) = wait_until(lambda: heard.payloads("alerts"))
        device.kill()
        wait_until(lambda: heard.texts("status") == ["online", "offline"])
        start(*command, "--source", "usb:99")
        (end,) = wait_until(lambda: [e for e in heard.payloads("alerts") if e["event"] == "end"])
        wait_until(lambda: heard.payloads("summary")[-1]["mode"] == "no_camera")
    assert (end["id"], end["cause"]) == (begin["id"], "restarted")
    assert heard.payloads("summary")[-1]["open_alerts"] == []


@pytest.fixture
def guarded_broker(mosquitto, tmp_path):
    """TLS from a private CA, with a client certificate and a password both required."""
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
    for name, more in {"ca": "", "other": "", "server": signed, "client": signed}.items():
        make = f"openssl req -x509 {key} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    add_user = ["mosquitto_passwd", "-c", "-b", tmp_path / "users", "me", "hun ter@2"]
    subprocess.run(add_user, check=True)
    files = {
        "cafile": "ca.pem",
        "certfile": "server.pem",
        "keyfile": "server.key",
        "password_file": "users",
    }
    lines = [f"{setting} {tmp_path / name}" for setting, name in files.items()]
    mosquitto("\n".join(["require_certificate true", *lines]))


def guarded_config(folder, port, **changes):
    settings = {
        "broker": f"mqtts://127.0.0.1:{port}",
        "username": "me",
        "password": "hun ter@2",
        "ca_file": "ca.pem",
        "cert_file": "client.pem",
        "key_file": "client.key",
    } | changes
    lines = [f'{key} = "{value}"'.replace("PORT", str(port)) for key, value in settings.items()]
    (folder / "mien.toml").write_text("\n".join(["[mqtt]", *lines]))
    return folder / "mien.toml"


def test_certificates_travel_with_a_device_file(guarded_broker, tmp_path, port, bare_kit):
    boot = write_card(tmp_path / "boot", "trixie")
    provision(boot, guarded_config(tmp_path, port), bare_kit)
    config = read_device_file(boot / "mien-device.toml").settings.mqtt
    assert {config.ca_file.parent, config.cert_file.parent, config.key_file.parent} == {boot}
    check_round_trip(config, "hall")


def test_tls_and_a_password(guarded_broker, start, tmp_path, port, story):
    config = guarded_config(tmp_path, port)
    watch = start(*MIEN, "watch", "--config", config)
    wait_until(lambda: "is connected" in watch.stderr)
    run = mien("run", "--config", config, "--source", story, "--fast")
    assert run.returncode == 0, run.stderr
    wait_until(lambda: "alert start" in watch.stdout and "alert end" in watch.stdout)
    assert "ter@2" not in run.stderr + watch.stderr + watch.stdout


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"password": "wrong"}, "check the username and password"),
        ({"ca_file": "other.pem"}, "is not trusted"),
        ({"broker": "mqtts://localhost:PORT"}, "Hostname mismatch"),
        ({"cert_file": "other.pem", "key_file": "other.key"}, "mqtt.cert_file"),
    ],
)
def test_a_refusal_is_named_and_tried_again(guarded_broker, start, tmp_path, port, changes, words):
    device = start(
        *MIEN, "run", "--config", guarded_config(tmp_path, port, **changes), "--source", "usb:99"
    )
    wait_until(lambda: words in device.stderr)
    assert device.stop() == 0
    assert "is connected" not in device.stderr


@pytest.fixture
def publisher(url, tmp_path):
    outboxes = Outboxes.of(tmp_path, for_broker=True)
    inbox = Inbox(CommandQueue())
    with closing(Link(MqttConfig(broker=url), "mien-hall")) as link:
        publisher = Publisher("hall", outboxes, inbox, announcement=None, wake=link.wake)
        link.start(publisher)
        yield publisher


def test_an_event_that_waited_for_a_stalled_broker_says_so(mosquitto, publisher, url):
    stall_s = 1.5
    broker = mosquitto()
    with listening(url) as heard:
        wait_until(lambda: heard.texts("status"))
        broker.process.send_signal(signal.SIGSTOP)
        publisher.outboxes.alerts.add(alert("a"))
        publisher.post("summary", {})
        time.sleep(stall_s)
        broker.process.send_signal(signal.SIGCONT)
        wait_until(lambda: len(heard.texts("alerts")) == 2)
    assert min(event["delay_s"] for event in heard.payloads("alerts")) >= stall_s


def test_a_stale_state_is_not_replayed(mosquitto, publisher, url):
    publisher.post("state", {"frame": 1})
    publisher.post("health", {})
    time.sleep(STATE_FRESH_S + 0.1)
    mosquitto()
    with listening(url) as heard:
        wait_until(lambda: heard.texts("health"))
        publisher.post("state", {"frame": 2})
        assert wait_until(lambda: heard.payloads("state")) == [{"frame": 2}]


def test_a_stalled_broker_gets_the_newest_and_no_backlog(mosquitto, publisher, url):
    broker = mosquitto()
    with listening(url) as heard:
        wait_until(lambda: heard.texts("status"))
        broker.process.send_signal(signal.SIGSTOP)
        for number in range(50):  # large, since the kernel's own buffers take megabytes
            for name in ("state", "summary"):
                publisher.post(name, {"number": number, "filler": "x" * 2**20})
            time.sleep(0.06)
        broker.process.send_signal(signal.SIGCONT)
        wait_until(lambda: heard.latest("summary").get("number") == 49)
    assert len(heard.texts("summary")) == 2
    assert len(heard.texts("state")) < 15


def test_a_broker_whose_access_list_mutes_the_device_fails_the_doctor(mosquitto, url, tmp_path):
    (tmp_path / "acl").write_text("topic read mien/#\n")
    mosquitto(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    with pytest.raises(MienError, match="let this user read and write mien/hall/#"):
        check_round_trip(MqttConfig(broker=url), "hall")


def test_watch_learns_of_events_that_it_was_cut_off_from(mosquitto, start, url, story):
    broker = mosquitto()
    watch = start(*MIEN, "watch", "--broker", url)
    device = start(*MIEN, "run", "--source", "usb:99", "--broker", url, "--device", "hall")
    wait_until(lambda: "no_camera" in watch.stdout)
    watch.process.send_signal(signal.SIGSTOP)
    device.kill()
    broker.kill()
    mosquitto()
    mien("run", "--source", story, "--fast", "--broker", url, "--device", "hall")
    watch.process.send_signal(signal.SIGCONT)
    wait_until(lambda: "alert end" in watch.stdout)
    assert watch.stdout.count("alert start") == 1

"""Killing mien or the broker, or cutting the link, at seeded moments. `make chaos` runs 200."""

import json
import os
import random
import select
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress

from support import MIEN, connected, listening, wait_until, write_video

ROUNDS = int(os.environ.get("ROUNDS") or 6)
SEED = int(os.environ.get("SEED") or 1)


class Wire:
    """A TCP relay. It can be `cut`, or lose what goes `up` or `down` while it seems to be whole."""

    def __init__(self, broker_port):
        self.fault = None
        self._broker_port = broker_port
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        self._ends = {}
        self._lock = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._relay)
        self._thread.start()

    def _relay(self):
        while not self._closed:
            time.sleep(0.005)
            with self._lock:
                for end in select.select([self._server, *self._ends], [], [], 0)[0]:
                    with suppress(OSError, KeyError):
                        if end is self._server:
                            self._accept()
                        else:
                            self._pass_on(end)

    def _accept(self):
        with ExitStack() as stack:
            device = stack.enter_context(self._server.accept()[0])
            if self.fault != "cut":
                broker = socket.create_connection(("127.0.0.1", self._broker_port))
                self._ends |= {device: (broker, "up"), broker: (device, "down")}
                stack.pop_all()

    def _pass_on(self, end):
        other, direction = self._ends[end]
        with suppress(OSError):
            if content := end.recv(1 << 16):
                if self.fault != direction:
                    other.sendall(content)
                return
        for side in (end, other):
            del self._ends[side]
            side.close()

    def cut(self):
        with self._lock:
            self.fault = "cut"
            while self._ends:
                self._ends.popitem()[0].close()

    def close(self):
        self.cut()
        self._closed = True
        self._thread.join()
        self._server.close()


def keys(events):
    return [(event["id"], event["event"]) for event in events]


class Bench:
    """A device that raises an alert every second or two, a broker, and a subscriber."""

    def __init__(self, start, mosquitto, port, clip, folder, stack):
        self._start = start
        self._mosquitto = mosquitto
        self.url = f"mqtt://127.0.0.1:{port}"
        self.wire = stack.enter_context(closing(Wire(port)))
        self._command = [*MIEN, "run", "--source", clip, "--fast", "--device", "hall"]
        self._command += ["--broker", self.wire.url, "--state-dir", folder]
        self._outbox = folder / "outbox.json"
        self.recorded = {}
        self.listeners = []
        self._subscription = stack.enter_context(ExitStack())
        self.start_broker()
        self.start_device()

    def start_device(self):
        self.device = self._start(*self._command)

    def start_broker(self):
        self.broker = self._mosquitto()
        self.listeners.append(self._subscription.enter_context(listening(self.url)))

    def kill_broker(self):
        # What a broker has confirmed is its own to deliver, so it is given the time to do that.
        self.wire.cut()
        mark = str(time.time_ns())
        with connected(self.url) as client:
            client.publish("mien/test/mark", mark, qos=1).wait_for_publish()
        wait_until(lambda: mark in self.listeners[-1].texts("mark"))
        self.broker.kill()
        self._subscription.close()

    def stored(self):
        """The outbox as it is on the disk. Every event that was ever there counts as recorded."""
        stored = {"waiting": [], "open": [], "recent": []}
        with suppress(FileNotFoundError):
            stored = json.loads(self._outbox.read_text())
        for events in (stored["recent"], stored["waiting"]):
            self.recorded |= dict(zip(keys(events), events, strict=True))
        return stored

    def let_pass(self, seconds, *, or_an_event=False):
        deadline_s = time.monotonic() + seconds
        count = len(self.recorded)
        while time.monotonic() < deadline_s and not (or_an_event and len(self.recorded) > count):
            time.sleep(0.02)
            self.stored()

    def check_a_late_subscriber(self, status):
        def learns_the_truth():
            if status == "online" and self.device.process.poll() == 0:  # the clip ended
                self.start_device()
            summary = late.latest("summary")
            stored = self.stored()
            return (
                late.texts("status")[-1:] == [status]
                and summary
                and keys(summary["open_alerts"]) == keys(stored["open"])
                and keys(summary["events"]) == keys(stored["recent"])
                and (summary["status"] == "alert") == bool(stored["open"])
            )

        with listening(self.url) as late:
            wait_until(learns_the_truth)


def test_no_alert_is_lost_and_every_start_has_its_end(start, mosquitto, port, sample, tmp_path):
    story = write_video(tmp_path / "story.mp4", [picture[::2, ::2] for picture in sample])
    loop = ["ffmpeg", "-v", "error", "-stream_loop", "100", "-i", story, "-c", "copy"]
    subprocess.run([*loop, tmp_path / "long.mp4"], check=True)
    chance = random.Random(SEED)
    blows = Counter()
    with ExitStack() as stack:
        bench = Bench(start, mosquitto, port, tmp_path / "long.mp4", tmp_path / "kept", stack)
        bench.check_a_late_subscriber("online")
        for _ in range(ROUNDS):
            bench.let_pass(chance.uniform(0, 1.5))
            struck = chance.sample(["mien", "broker", "link"], chance.choice([1, 1, 2]))
            for target in struck:
                if target == "mien":
                    bench.device.kill()
                else:  # first it only loses data, so that messages are in flight when it breaks
                    bench.wire.fault = bench.wire.fault or chance.choice(["up", "down"])
                    bench.let_pass(chance.uniform(0, 3), or_an_event=True)
                    if target == "broker":
                        bench.kill_broker()
                    else:
                        bench.wire.cut()
                bench.let_pass(chance.uniform(0, 0.3))
            blows.update(struck)
            if "broker" in struck:
                bench.start_broker()
            if "mien" in struck:
                bench.start_device()
            bench.wire.fault = None
            bench.check_a_late_subscriber("online")
        assert bench.device.stop() == 0
        bench.check_a_late_subscriber("offline")
        assert (bench.stored()["waiting"], bench.stored()["open"]) == ([], [])
    heard = [event for listener in bench.listeners for event in listener.payloads("alerts")]
    heard_once = list(dict.fromkeys(keys(heard)))
    assert heard_once == list(bench.recorded)
    for event in heard:
        assert event["time"] == bench.recorded[event["id"], event["event"]]["time"]
    starts = [id for id, kind in bench.recorded if kind == "start"]
    ends = [id for id, kind in bench.recorded if kind == "end"]
    assert sorted(starts) == sorted(ends)
    assert len(starts) >= ROUNDS / 4
    causes = Counter(event["cause"] for event in bench.recorded.values() if "cause" in event)
    print(
        f"\n{ROUNDS} rounds, seed {SEED}, blows {dict(blows)}: {len(bench.recorded)} events"
        f" recorded and heard in order, {len(heard) - len(bench.recorded)} repeats, {dict(causes)}"
    )

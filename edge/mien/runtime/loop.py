"""The only place where time, the camera, commands and the outputs meet."""

import threading
import time
from collections.abc import Sequence

from mien.analysis.anxiety.policy import Event
from mien.analysis.pipeline import CAMERA_LOST_S, Pipeline
from mien.analysis.records.results import Result
from mien.capture.feed import Feed
from mien.capture.frame import Frame
from mien.common.errors import MienError
from mien.learning.follower import LessonFollower
from mien.mqtt.config import MqttConfig
from mien.mqtt.outbox import Outbox
from mien.mqtt.outputs import Output
from mien.mqtt.payloads import Command, EventPayload, Mode
from mien.runtime.governor import Governor
from mien.runtime.health import temperature_c
from mien.runtime.reporter import Reporter
from mien.runtime.state_dir import Pause
from mien.runtime.supervisor import BROKER_WORKS, CAMERA_PAUSED, CAMERA_WORKS, Condition, Supervisor
from mien.web.live_state import Board

TICK_S = 0.25
RETRY_DISK_EVERY_S = 10.0


class Loop:
    def __init__(
        self,
        device: str,
        feed: Feed,
        pipeline: Pipeline,
        outbox: Outbox,
        output: Output,
        pause: Pause,
        config: MqttConfig,
        follower: LessonFollower | None = None,
        board: Board | None = None,
    ) -> None:
        self._follower, self._board = follower, board
        self._device, self._feed, self._pipeline = device, feed, pipeline
        self._outbox, self._output, self._pause = outbox, output, pause
        self._reporter = Reporter(device, pipeline.bundle.sha256, outbox, output, config)
        self._supervisor, self._governor = Supervisor(), Governor()
        self._result: Result | None = None
        self._has_camera = not feed.live
        self._disk_due_s = 0.0

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set or a file ends. However it ends, every open alert gets its end."""
        self._send([start.ended_by_restart() for start in self._outbox.view().open])
        try:
            while not stop.is_set():
                if command := self._output.inbox.take_command():
                    self._obey(command)
                if self._follower:
                    self._follower.keep_up()
                try:
                    frame = self._feed.next_frame(TICK_S)
                except StopIteration:
                    break
                if frame:
                    self._analyse(frame)
                elif self._feed.live:
                    self._wait_for_camera()
                self._retry_disk()
                self._report()
                self._supervisor.alive(self._condition())
        finally:
            self._result = None
            self._record(self._pipeline.close("stopped"))
            self._report(last=True)

    def _analyse(self, frame: Frame) -> None:
        governor, now_s = self._governor, self._feed.now_s()
        if self._feed.live and governor.is_due(now_s):  # a file waits, so it loses nothing
            governor.review(now_s, temperature_c())
        if governor.shed == "frames" and not self._pipeline.needs(frame.t):
            return
        started_s, sparing = time.monotonic(), governor.shed != "nothing"
        self._result = result = self._pipeline.step(frame.pixels_bgr, frame.t, sparing=sparing)
        self._has_camera = True
        governor.spent(busy_s := time.monotonic() - started_s)
        latency_s = now_s - frame.t + busy_s
        self._record(result.events)
        self._reporter.frame(result, frame.index, latency_s)
        if self._board:
            self._board.show(frame.pixels_bgr, result, self._pipeline.readings)

    def _wait_for_camera(self) -> None:
        now_s = self._feed.now_s()
        self._record(self._pipeline.tick(now_s))
        if self._result and now_s - self._result.t >= CAMERA_LOST_S:
            self._result, self._has_camera = None, False
        if self._feed.wedged and self._supervisor.will_restart:
            raise MienError("the camera's driver does not let go; only a restart can free it")

    def _obey(self, command: Command) -> None:
        if command == "recalibrate":
            self._record(self._pipeline.close("restarted"))
        elif (pausing := command == "pause") != self._pause.on:
            self._pause.on = pausing
            self._pause.save()
            self._record(self._pipeline.close("paused"))
            self._result, self._has_camera = None, not self._feed.live
            (self._feed.pause if pausing else self._feed.resume)()
        self._reporter.obeyed(command)

    def _record(self, events: Sequence[Event]) -> None:
        live = self._feed.live
        if self._board:
            self._board.record(events)
        if payloads := [EventPayload.happening_now(event, self._device, live) for event in events]:
            self._send(payloads)

    def _send(self, payloads: list[EventPayload]) -> None:
        if payloads:
            self._outbox.add(payloads)
        self._output.send_events()

    def _retry_disk(self) -> None:
        if self._disk_fault() and (now_s := time.monotonic()) >= self._disk_due_s:
            self._disk_due_s = now_s + RETRY_DISK_EVERY_S
            self._outbox.save()
            self._pause.save()

    def _disk_fault(self) -> str | None:
        return self._pause.fault or self._outbox.fault

    def _mode(self) -> Mode:
        return "paused" if self._pause.on else "running" if self._has_camera else "no_camera"

    def _report(self, last: bool = False) -> None:
        self._reporter.summary(self._mode(), self._result.faces if self._result else ())
        self._reporter.health(self._feed, self._disk_fault(), self._governor, now=last)
        if self._board:
            self._board.note(self._mode(), self._feed.fault)

    def _condition(self) -> Condition:
        words = {"paused": CAMERA_PAUSED, "running": CAMERA_WORKS, "no_camera": "gives no pictures"}
        return Condition(
            self._feed.fault or words[self._mode()], self._output.fault or BROKER_WORKS
        )

"""What goes into `state`, `summary`, `home` and `health`, and when each is due."""

import math
import time
from collections.abc import Sequence

from mien.analysis.records.result_json import Status
from mien.analysis.records.results import Face, Result
from mien.capture.feed import Feed
from mien.common.clock import JumpWatch, clock_synced, utc_now
from mien.mqtt.config import MqttConfig
from mien.mqtt.home import Room, RoomWatch
from mien.mqtt.outbox import Outbox
from mien.mqtt.outputs import Output
from mien.mqtt.payloads import Backlog, Command, Health, Home, Mode, Obeyed, Summary
from mien.runtime.governor import Governor
from mien.runtime.health import VERSIONS, FrameMeter, temperature_c

# The first `health` comes this soon, and so does one that tells of a new fault.
PROMPT_HEALTH_S = 1.0
WORST_FIRST: tuple[Status, ...] = ("alert", "elevated", "unknown", "calibrating", "calm")


class Reporter:
    def __init__(
        self, device: str, bundle_sha256: str, outbox: Outbox, output: Output, config: MqttConfig
    ) -> None:
        self._device, self._bundle_sha256 = device, bundle_sha256
        self._outbox, self._output, self._config = outbox, output, config
        self._started_s = self._health_at_s = time.monotonic()
        self._meter, self._clock = FrameMeter(self._started_s), JumpWatch()
        self._state_due_s = -math.inf
        self._last_command: Obeyed | None = None
        self._summarized: object = None
        self._reported_faults: object = None
        self._rooms = RoomWatch()
        self._room: Room | None = None
        self._fault: str | None = None

    def frame(self, result: Result, index: int, latency_s: float) -> None:
        self._meter.count(latency_s)
        if (now_s := time.monotonic()) >= self._state_due_s:
            interval_s = self._config.state_interval_s
            # Counted from when it was due, or each frame's wait would add to the interval.
            on_time = now_s - self._state_due_s < interval_s
            self._state_due_s = (self._state_due_s if on_time else now_s) + interval_s
            state = result.as_dict(device=self._device, time=utc_now(), frame=index)
            self._output.post("state", state)

    def obeyed(self, command: Command) -> None:
        self._last_command = Obeyed(command=command, time=utc_now())

    def summary(self, mode: Mode, faces: Sequence[Face]) -> None:
        outbox = self._outbox.view()
        people = [face for face in faces if face.is_person]
        statuses = {face.anxiety.status for face in people if face.anxiety}
        if outbox.open:  # even while its face is hidden
            statuses.add("alert")
        status = next((status for status in WORST_FIRST if status in statuses), None)
        overview = mode, len(people), status, self._last_command, outbox.recent
        if overview != self._summarized:
            self._summarized = overview
            summary = Summary(
                device=self._device,
                time=utc_now(),
                mode=mode,
                people=len(people),
                status=status,
                last_command=self._last_command,
                open_alerts=[*outbox.open],
                events=[*outbox.recent],
            )
            self._output.post("summary", summary.as_dict())
        if self._config.home_assistant:
            room = self._rooms.see(mode, people, bool(outbox.open), self._fault, time.monotonic())
            if room != self._room:
                self._room, stamp = room, {"device": self._device, "time": utc_now()}
                self._output.post("home", Home.model_validate(stamp | room._asdict()).as_dict())

    def health(self, feed: Feed, disk_fault: str | None, governor: Governor, now: bool) -> None:
        name_clash, jump_s = self._output.inbox.name_clash, self._clock.last_jump_s()
        faults = feed.fault, disk_fault, governor.shed, governor.cause, name_clash, jump_s
        now_s, wait_s = time.monotonic(), self._config.health_interval_s
        if faults != self._reported_faults:
            wait_s = min(wait_s, PROMPT_HEALTH_S)
        if not now and now_s - self._health_at_s < wait_s:
            return
        self._health_at_s, self._reported_faults, outbox = now_s, faults, self._outbox.view()
        fps, latency_ms = self._meter.take(now_s)
        health = Health(
            device=self._device,
            time=utc_now(),
            run=self._output.inbox.run,
            clock_synced=clock_synced(),
            uptime_s=round(now_s - self._started_s, 1),
            fps=fps,
            latency_ms=latency_ms,
            dropped_frames=feed.dropped,
            camera_fault=feed.fault,
            disk_fault=disk_fault,
            shed=governor.shed,
            shed_cause=governor.cause,
            name_clash=name_clash,
            clock_jump_s=jump_s,
            temperature_c=temperature_c(),
            outbox=Backlog(
                waiting=outbox.waiting, dropped=outbox.dropped, was_damaged=self._outbox.was_damaged
            ),
            versions=VERSIONS,
            bundle_sha256=self._bundle_sha256,
        )
        self._output.post("health", health.as_dict())
        self._fault = health.fault
        self._rooms.diagnose(fps, health.temperature_c, now_s)

"""The sinks that build `state`, `summary`, `home`, `controls` and `health` when each is due."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, get_args

from mien.analysis.pipeline import Pipeline
from mien.analysis.records.events import Event
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.results import Face, Result
from mien.analysis.records.rule_events import RuleEvent
from mien.analysis.room import worst_status
from mien.analysis.rules.judge import RuleJudge
from mien.capture.frame import Frame
from mien.common.clock import JumpWatch, clock_synced, utc_now
from mien.common.commands import Command
from mien.common.control import ControlState, DeviceStatus, ShedCause
from mien.mqtt.config import MqttConfig
from mien.mqtt.home import Room, RoomWatch, RulesWatch
from mien.mqtt.payloads import (
    Backlog,
    ControlsPayload,
    Health,
    Home,
    Obeyed,
    Summary,
    SummaryCommand,
)
from mien.mqtt.publisher import Publisher
from mien.runtime.health import VERSIONS, FrameMeter, temperature_c
from mien.runtime.muting import Gates
from mien.runtime.sink import PeopleSink, Sink

# The first `health` comes this soon, and so does one that tells of a new fault.
PROMPT_HEALTH_S = 1.0


class Reported(NamedTuple):
    """The parts of a device that the reporters ask."""

    pipeline: Pipeline
    rules: RuleJudge
    gates: Gates
    judged_today: Callable[[], float | None]


def reporters(publisher: Publisher, config: MqttConfig, device: Reported) -> list[Sink]:
    health = HealthReporter(publisher, config.health_interval_s, device.pipeline)
    sinks: list[Sink] = [
        _Waker(publisher),
        ControlsReporter(publisher),
        SummaryReporter(publisher, device.gates),
        health,
    ]
    if config.state:
        sinks.append(StateReporter(publisher, config.state_interval_s))
    if config.home_assistant:
        sinks.append(HomeReporter(publisher, health, device))
    return sinks


class _Waker(Sink):
    """Has the link look into the outboxes at once."""

    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher

    def on_events(self, events: Sequence[Event]) -> None:
        self._publisher.wake()

    def on_rule_events(self, events: Sequence[RuleEvent]) -> None:
        self._publisher.wake()


class ControlsReporter(Sink):
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._reported: ControlState | None = None

    def on_status(self, status: DeviceStatus) -> None:
        if status.controls != self._reported:
            self._reported = status.controls
            controls = asdict(status.controls)
            payload = ControlsPayload(device=self._publisher.device, time=utc_now(), **controls)
            self._publisher.post("controls", payload.as_dict())


class StateReporter(Sink):
    def __init__(self, publisher: Publisher, interval_s: float) -> None:
        self._publisher = publisher
        self._interval_s = interval_s
        self._due_at_s = -math.inf

    def wants_every_frame(self) -> bool:
        return self._interval_s < GRID_S

    def on_frame(self, frame: Frame, result: Result) -> None:
        now_s = time.monotonic()
        if now_s < self._due_at_s:
            return
        # Counted from when it was due, or each frame's wait would add to the interval.
        is_on_time = now_s - self._due_at_s < self._interval_s
        self._due_at_s = (self._due_at_s if is_on_time else now_s) + self._interval_s
        state = result.as_dict(device=self._publisher.device, time=utc_now(), frame=frame.index)
        self._publisher.post("state", state)


class SummaryReporter(PeopleSink):
    def __init__(self, publisher: Publisher, gates: Gates) -> None:
        super().__init__()
        self._publisher = publisher
        self._gates = gates
        self._last_command: Obeyed | None = None
        self._reported: dict[str, Any] = {}

    def on_command(self, command: Command) -> None:
        for name in get_args(SummaryCommand):
            if name == command.name:
                self._last_command = Obeyed(command=name, time=utc_now())

    def on_status(self, status: DeviceStatus) -> None:
        people = self._people_in_view(status)
        outbox = self._publisher.outboxes.alerts.view()
        # An open alert counts even while its face is hidden.
        has_alert = outbox.open or self._gates.alerts.held
        news: dict[str, Any] = {
            "mode": status.mode,
            "people": len(people),
            "status": "alert" if has_alert else worst_status(people, status.blind_spot),
            "last_command": self._last_command,
            "open_alerts": outbox.open,
            "events": outbox.recent,
        }
        if news != self._reported:
            self._reported = news
            summary = Summary(device=self._publisher.device, time=utc_now(), **news)
            self._publisher.post("summary", summary.as_dict())


class _Faults(NamedTuple):
    """A change in any of these is reported promptly."""

    camera: str | None
    disk: str | None
    shed_cause: ShedCause | None
    name_clash: bool
    clock_jump_s: float | None


class HealthReporter(Sink):
    """`latest` is what it last posted."""

    def __init__(self, publisher: Publisher, interval_s: float, pipeline: Pipeline) -> None:
        self.latest: Health | None = None
        self._publisher = publisher
        self._interval_s = interval_s
        self._pipeline = pipeline
        self._started_at_s = time.monotonic()
        self._reported_at_s = self._started_at_s
        self._reported_faults: _Faults | None = None
        self._meter = FrameMeter(self._started_at_s)
        self._clock = JumpWatch()

    def on_status(self, status: DeviceStatus) -> None:
        now_s = time.monotonic()
        faults = self._faults(status)
        wait_s = self._interval_s
        if faults != self._reported_faults:
            wait_s = min(wait_s, PROMPT_HEALTH_S)
        if status.is_last or now_s - self._reported_at_s >= wait_s:
            self._reported_at_s = now_s
            self._reported_faults = faults
            self.latest = self._health(status, faults, now_s)
            self._publisher.post("health", self.latest.as_dict())

    def _faults(self, status: DeviceStatus) -> _Faults:
        return _Faults(
            camera=status.camera_fault,
            disk=status.disk_fault,
            shed_cause=status.shed_cause,
            name_clash=self._publisher.inbox.name_clash,
            clock_jump_s=self._clock.last_jump_s(),
        )

    def _health(self, status: DeviceStatus, faults: _Faults, now_s: float) -> Health:
        pace = self._meter.read(status, now_s)
        outboxes = self._publisher.outboxes
        backlog = Backlog(
            waiting=outboxes.waiting,
            dropped=sum(outbox.view().dropped for outbox in outboxes),
            was_damaged=any(outbox.was_damaged for outbox in outboxes),
        )
        return Health(
            device=self._publisher.device,
            time=utc_now(),
            run=self._publisher.inbox.run,
            clock_synced=clock_synced(),
            uptime_s=round(now_s - self._started_at_s, 1),
            fps=pace.fps,
            latency_ms=pace.latency_ms,
            dropped_frames=status.dropped_frames,
            camera_fault=faults.camera,
            disk_fault=faults.disk,
            shed="frames" if faults.shed_cause else "nothing",
            shed_cause=faults.shed_cause,
            name_clash=faults.name_clash,
            clock_jump_s=faults.clock_jump_s,
            temperature_c=temperature_c(),
            outbox=backlog,
            versions=VERSIONS,
            backends=self._pipeline.models.backends,
            bundle_sha256=self._pipeline.bundle.sha256,
        )


class HomeReporter(PeopleSink):
    def __init__(self, publisher: Publisher, health: HealthReporter, device: Reported) -> None:
        super().__init__()
        self._publisher = publisher
        self._health = health
        self._device = device
        self._room_watch = RoomWatch()
        self._rules_watch = RulesWatch(device.rules.names)
        self._reported: tuple[Room, dict[str, bool | None]] | None = None

    def on_erase(self) -> None:
        self._room_watch = RoomWatch()

    def on_status(self, status: DeviceStatus) -> None:
        now_s = time.monotonic()
        people = self._people_in_view(status)
        room = self._room(status, people, now_s)
        is_somebody_unseen = status.blind_spot or (room.presence is not False and not people)
        in_doubt = set(self._device.rules.names) if is_somebody_unseen else self._rules_in_doubt()
        sent = {start.rule for start in self._publisher.outboxes.rules.view().open}
        rules = self._rules_watch.see(sent, in_doubt, now_s)
        if (room, rules) != self._reported:
            self._reported = room, rules
            home = Home(device=self._publisher.device, time=utc_now(), rules=rules, **asdict(room))
            self._publisher.post("home", home.as_dict())

    def _room(self, status: DeviceStatus, people: Sequence[Face], now_s: float) -> Room:
        watch = self._room_watch
        if health := self._health.latest:
            watch.set_diagnostics(health.fault, health.fps, health.temperature_c, now_s)
        watch.set_judged_today(self._device.judged_today())
        # The last one stays on the broker, and must not say that somebody is there.
        has_stopped = status.is_last and status.mode == "running"
        return watch.see(
            "no_camera" if has_stopped else status.mode,
            people,
            now_s,
            alerting=bool(self._publisher.outboxes.alerts.view().open),
            holding_back=bool(self._device.gates.alerts.held),
            blind_spot=status.blind_spot,
        )

    def _rules_in_doubt(self) -> set[str]:
        """One that is held back must not look as if it did not hold."""
        rules = self._device.rules
        unmeasured = {name for name in rules.names if not rules.can_tell(name)}
        return unmeasured | {start.rule for start in self._device.gates.rules.held}

"""The only place where time, the camera, commands and the outputs meet."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mien.analysis.judging import CAMERA_LOST_S
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.events import Cause, Event
from mien.analysis.records.results import Result
from mien.analysis.records.rule_events import RuleEvent
from mien.analysis.rules.judge import RuleJudge
from mien.capture.feed import Feed, FeedEnded
from mien.capture.frame import Frame
from mien.common.commands import Command, CommandQueue, Request
from mien.common.control import BlindSpot, DeviceStatus, Mode
from mien.common.errors import MienError
from mien.runtime.adjustments import Adjustments
from mien.runtime.darkness import DarkWatch
from mien.runtime.governor import Governor
from mien.runtime.health import temperature_c
from mien.runtime.marks import Marks
from mien.runtime.pause import Pause
from mien.runtime.sink import Sink
from mien.runtime.supervisor import is_supervised

# Longer than a tick, so that no turn is spent between two frames of a working camera.
LONGEST_TURN_S = 0.5


class Controls(NamedTuple):
    """How the loop is steered from outside."""

    commands: CommandQueue
    pause: Pause
    adjustments: Adjustments
    marks: Marks
    stop: threading.Event


class Loop:
    """Takes frames from a feed, through the pipeline and the rules, to each sink in turn."""

    def __init__(
        self,
        feed: Feed,
        pipeline: Pipeline,
        rules: RuleJudge,
        sinks: Sequence[Sink],
        controls: Controls,
    ) -> None:
        self._feed = feed
        self._pipeline = pipeline
        self._rules = rules
        self._sinks = sinks
        self._controls = controls
        self._governor = Governor()
        self._darkness = DarkWatch()
        self._blind_spot: BlindSpot | None = None
        self._last_frame_s: float | None = None
        self._analysed_frames = 0
        self._latency_sum_s = 0.0

    def run(self) -> None:
        """Until it is stopped or a file ends. However it ends, every open alert gets its end."""
        self._pipeline.adjust(self._controls.adjustments.settings)
        try:
            while not self._controls.stop.is_set():
                self._turn()
        except FeedEnded:  # an open alert lasts until the last frame, even if that was skipped
            self._let_time_pass(self._feed.now_s())
        finally:
            self._tell_events(self._pipeline.close("stopped"))
            self._tell_rule_events(self._rules.close("stopped"))
            self._tell_status(replace(self._status(), is_last=True))

    def _turn(self) -> None:
        if request := self._controls.commands.take():
            self._answer(request)
        self._controls.pause.retry_saving()
        self._controls.adjustments.keep_up()
        self._feed.ticks_only = not self._analyses_every_frame()
        if frame := self._feed.next_frame(LONGEST_TURN_S):
            self._analyse(frame)
        else:
            self._go_on_without_frame()
        self._tell_status(self._status())

    def _analyses_every_frame(self) -> bool:
        is_wanted = any(sink.wants_every_frame() for sink in self._sinks)
        return is_wanted and not self._governor.is_shedding

    def _analyse(self, frame: Frame) -> None:
        now_s = self._feed.now_s()
        started_s = time.monotonic()
        result = self._pipeline.step(frame.pixels_bgr, frame.t)
        busy_s = time.monotonic() - started_s

        self._blind_spot = self._blind_spot_in(frame, result)
        self._last_frame_s = frame.t
        self._analysed_frames += 1
        self._latency_sum_s += now_s - frame.t + busy_s
        self._governor.spent(busy_s)
        if self._feed.live and self._governor.is_due(now_s):  # a file waits, so it loses nothing
            self._governor.review(now_s, temperature_c())

        self._tell_events(result.events)
        self._tell_rule_events(self._rules.step(result))
        for sink in self._sinks:
            sink.on_frame(frame, result)

    def _blind_spot_in(self, frame: Frame, result: Result) -> BlindSpot | None:
        self._darkness.see(frame.pixels_bgr)
        if self._darkness.is_dark and not result.faces:
            return "dark"
        return "crowded" if self._pipeline.is_crowded else None

    def _go_on_without_frame(self) -> None:
        """A long gap in a file counts as a lost camera too."""
        now_s = self._feed.now_s()
        if self._last_frame_s is not None and now_s - self._last_frame_s >= CAMERA_LOST_S:
            self._last_frame_s = None
            self._let_time_pass(now_s)
        if self._feed.wedged and is_supervised():
            raise MienError("the camera's driver does not let go; only a restart can free it")

    def _let_time_pass(self, now_s: float) -> None:
        self._tell_events(self._pipeline.tick(now_s))
        self._tell_rule_events(self._rules.advance_to(now_s))

    def _answer(self, request: Request) -> None:
        try:
            confirmation = self._obey(request.command)
        except MienError as error:
            request.answer.set_exception(error)
            return
        for sink in self._sinks:
            sink.on_command(request.command)
        self._tell_status(self._status())  # so that whoever asked finds it done
        request.answer.set_result(confirmation)

    def _obey(self, command: Command) -> str:
        match command.name:
            case "pause":
                return self._pause()
            case "resume":
                return self._resume()
            case "recalibrate":
                self._forget_faces("restarted")
                return "every face and baseline is forgotten"
            case "erase":
                return self._erase()
            case "wrong" | "right" | "undo":
                return self._mark(command)
            case _:
                return self._adjust(command)

    def _mark(self, command: Command) -> str:
        marked = self._controls.marks.obey(command)
        self._tell_events(marked.events)
        return marked.confirmation

    def _adjust(self, command: Command) -> str:
        confirmation = self._controls.adjustments.obey(command)
        self._pipeline.adjust(self._controls.adjustments.settings)
        return confirmation

    def _pause(self) -> str:
        if not self._controls.pause.on:
            self._controls.pause.switch(on=True)
            self._forget_faces("paused")
            self._last_frame_s = None
            self._feed.pause()
        return "the device is paused"

    def _resume(self) -> str:
        if self._controls.pause.on:
            self._controls.pause.switch(on=False)
            self._feed.resume()
        return "the device is not paused"

    def _forget_faces(self, cause: Cause) -> None:
        self._tell_events(self._pipeline.recalibrate(cause))
        self._tell_rule_events(self._rules.close(cause))

    def _erase(self) -> str:
        """Each sink erases what it can, even if another cannot."""
        self._forget_faces("restarted")
        faults = []
        for sink in self._sinks:
            try:
                sink.on_erase()
            except (OSError, MienError) as error:
                faults.append(error)
        if faults:
            raise MienError(f"erase: not all is erased ({faults[0]}); mend the disk, and try again")
        return "the history is erased"

    def _mode(self) -> Mode:
        if self._controls.pause.on:
            return "paused"
        if self._last_frame_s is None:
            return "no_camera"
        return "running"

    def _status(self) -> DeviceStatus:
        mode = self._mode()
        return DeviceStatus(
            mode=mode,
            blind_spot=self._blind_spot if mode == "running" else None,
            camera_fault=self._feed.fault,
            disk_fault=self._disk_fault(),
            shed_cause=self._governor.cause,
            analysed_frames=self._analysed_frames,
            dropped_frames=self._feed.dropped,
            latency_sum_s=self._latency_sum_s,
            controls=self._controls.adjustments.state(),
        )

    def _disk_fault(self) -> str | None:
        faults = [self._controls.pause.fault, self._controls.adjustments.fault]
        faults += [sink.disk_fault() for sink in self._sinks]
        return next(filter(None, faults), None)

    def _tell_events(self, events: Sequence[Event]) -> None:
        if events:
            for sink in self._sinks:
                sink.on_events(events)

    def _tell_rule_events(self, events: Sequence[RuleEvent]) -> None:
        if events:
            for sink in self._sinks:
                sink.on_rule_events(events)

    def _tell_status(self, status: DeviceStatus) -> None:
        for sink in self._sinks:
            sink.on_status(status)

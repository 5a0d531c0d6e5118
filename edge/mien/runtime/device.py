"""Putting a device together from its config: the feed, the pipeline, the sinks and the loop."""

import logging
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mien.analysis.bundle import Bundle
from mien.analysis.imaging.inference import Models
from mien.analysis.pipeline import Pipeline
from mien.analysis.rules.judge import RuleJudge
from mien.capture.cameras import camera_feed
from mien.capture.feed import Feed, FileFeed
from mien.common.commands import CommandQueue
from mien.common.control import DeviceStatus
from mien.common.errors import MienError
from mien.common.text import counted
from mien.learning.follower import LessonFollower
from mien.learning.lessons import Lessons, default_folder
from mien.mqtt.connection import POLL_S
from mien.mqtt.home_assistant import discovery
from mien.mqtt.inbox import Inbox
from mien.mqtt.link import Link
from mien.mqtt.outbox import Outboxes
from mien.mqtt.publisher import Publisher
from mien.runtime.advice import CrowdWarning, UnjudgedFileWarning
from mien.runtime.alerts import AlertPrinter, AlertRecorder
from mien.runtime.config import Config
from mien.runtime.erasing import Eraser
from mien.runtime.loop import Controls, Loop
from mien.runtime.marks import Marks
from mien.runtime.muting import Gates
from mien.runtime.names import client_id
from mien.runtime.pause import Pause
from mien.runtime.recorder import Recorder
from mien.runtime.reporters import Reported, reporters
from mien.runtime.retention import Retention
from mien.runtime.shared import Shared
from mien.runtime.sink import Sink
from mien.runtime.state_dir import locked
from mien.runtime.stored import Stored, open_stored
from mien.runtime.today import Today

if TYPE_CHECKING:
    from mien.runtime.lsl import LslOutlets
    from mien.web.live_state import LiveState

log = logging.getLogger(__name__)
# How long the broker is given for the last events, once a file has ended or mien was stopped.
WAIT_AFTER_FILE_S = 10.0
WAIT_AFTER_STOP_S = 2.0


class _LessonSink(Sink):
    def __init__(self, follower: LessonFollower) -> None:
        self._follower = follower
        follower.keep_up()

    def on_status(self, status: DeviceStatus) -> None:
        self._follower.keep_up()


def _words_on_broker(link: Link | None) -> str | None:
    """None while it works."""
    return link.fault if link else "is not set"


def _lsl_outlets() -> "type[LslOutlets]":
    from mien.runtime.lsl import LslOutlets  # which needs an extra

    return LslOutlets


class DeviceRun:
    """One camera or file of `mien run`.

    `fast` plays a file flat out. `replay_while_watched` repeats it for as long as the page is open.
    `left_behind` lists the state folders of other cameras, whose old days a camera drops too.
    """

    def __init__(
        self,
        config: Config,
        bundle: Bundle,
        models: Models,
        *,
        fast: bool = False,
        replay_while_watched: bool = False,
        left_behind: Callable[[], list[Path]] = list,
    ) -> None:
        self.is_file = isinstance(config.source, Path)
        if fast and not self.is_file:
            raise MienError("--fast is for a file; leave it out for a camera")
        self._config = config
        self._fast = fast
        self._left_behind = left_behind
        self._replay_while_watched = replay_while_watched
        # A file gets a name of its own, so that it cannot disturb the service on the same board.
        self._has_throwaway_name = self.is_file and not config.device
        self.name = config.name
        if self._has_throwaway_name:
            self.name += f"-file-{secrets.token_hex(2)}"
        self._lsl = _lsl_outlets() if config.lsl else None
        self._pipeline = Pipeline(bundle, config.analysis, models=models, recorded=self.is_file)
        try:
            self._rules = RuleJudge(config.rules, bundle.classifier.labels)
        except MienError as error:  # each camera may have rules of its own
            raise MienError(f"{config.name}: {error}") from None
        self._lessons = Lessons(config.examples or default_folder(), bundle)

    def run(self, shared: Shared, stop: threading.Event) -> None:
        """Until `stop` is set or a file ends. After a failure it may be called again."""
        with self._opened() as stored:
            outboxes = stored.outboxes
            try:
                self._run_loop(shared, stored, stop)
            except MienError as error:
                if undelivered := self._undelivered(outboxes):
                    raise MienError(f"{error}; {undelivered}") from error
                raise
        if undelivered := self._undelivered(outboxes):
            if self.is_file:
                raise MienError(undelivered)
            log.warning("%s", undelivered)

    def lasting_folder(self) -> Path | None:
        # If a named file run is killed, its subscribers count on the next run to end its alerts.
        is_followed = self._config.mqtt.broker and not self._has_throwaway_name
        if self._config.state_dir or is_followed or not self.is_file:
            return self._config.state_folder
        return None

    @contextmanager
    def _opened(self) -> Iterator[Stored]:
        """What a file shows did not happen before the camera, so its history ends with the run."""
        if not self.is_file:
            with locked(self._config.state_folder) as folder:
                yield open_stored(folder, self._config, self._pipeline)
            return
        with (
            tempfile.TemporaryDirectory(prefix="mien-") as temporary,
            locked(self.lasting_folder() or Path(temporary)) as folder,
        ):
            yield open_stored(folder, self._config, self._pipeline, Path(temporary))

    def _run_loop(self, shared: Shared, stored: Stored, stop: threading.Event) -> None:
        mqtt = self._config.mqtt
        link = Link(mqtt, client_id(self.name, stored.folder)) if mqtt.broker else None
        marks = Marks(stored.corrections, stored.outboxes.alerts)
        controls = Controls(CommandQueue(), stored.pause, stored.adjustments, marks, stop)
        today = Today(stored.history, self._config.timezone)
        gates = Gates.shut_while(stored.adjustments.muted)
        reported = Reported(self._pipeline, self._rules, gates, today.judged_share)
        with (
            self._on_page(shared, controls.commands, stored, today, link) as page,
            closing(self._open_feed(stored.pause, page)) as feed,
            ExitStack() as stack,
        ):
            alerts = AlertRecorder(stored.outboxes, self.name, gates, live=feed.live)
            sinks: list[Sink] = [today, marks, alerts]
            sinks += self._history_sinks(stored, controls.commands)
            sinks += stack.enter_context(self._sending(link, stored.outboxes, controls, reported))
            sinks += self._viewing_sinks(page, feed)
            sinks.append(_LessonSink(LessonFollower(self._lessons, self._pipeline)))
            sinks += self._warning_sinks()
            sinks += shared.supervisor.sinks_for(self.name, partial(_words_on_broker, link))
            Loop(feed, self._pipeline, self._rules, sinks, controls).run()

    def _viewing_sinks(self, page: "LiveState | None", feed: Feed) -> list[Sink]:
        sinks: list[Sink] = [page] if page else []
        if self._lsl:
            sinks.append(self._lsl(self.name, self._pipeline.bundle, feed.now_s))
        return sinks

    def _warning_sinks(self) -> list[Sink]:
        sinks: list[Sink] = [CrowdWarning(self.name)]
        if self.is_file:
            sinks.append(UnjudgedFileWarning(str(self._config.source)))
        return sinks

    def _history_sinks(self, stored: Stored, commands: CommandQueue) -> list[Sink]:
        sinks: list[Sink] = []
        if stored.history:
            sinks.append(Recorder(stored.history, stored.folder, stored.adjustments.muted))
        if not self.is_file:
            sinks.append(Retention(stored, self._left_behind))
        sinks.append(Eraser(stored.folder, commands, has_broker=bool(self._config.mqtt.broker)))
        return sinks

    def _on_page(
        self,
        shared: Shared,
        commands: CommandQueue,
        stored: Stored,
        today: Today,
        link: Link | None,
    ) -> "AbstractContextManager[LiveState | None]":
        if shared.page is None:
            return nullcontext()
        from mien.web.cameras import Device  # which loads Flask

        device = Device(
            name=self.name,
            is_file=self.is_file,
            pipeline=self._pipeline,
            lessons=self._lessons,
            commands=commands,
            history=stored.history,
            judged_today=today.judged_share,
            corrections=stored.corrections,
            broker_fault=lambda: link.fault if link else None,
        )
        return shared.page.showing(device)

    def _open_feed(self, pause: Pause, page: "LiveState | None") -> Feed:
        def plays_again() -> bool:
            return bool(page and self._replay_while_watched and page.audience.has_open_page())

        source = self._config.source
        feed: Feed
        if isinstance(source, Path):
            feed = FileFeed(source, fast=self._fast, paused=pause.on, again=plays_again)
        else:
            feed = camera_feed(
                source, self._config.camera, paused=pause.on, device=self._config.device
            )
        if pause.on:
            remedy = f"send it resume, or stop it and delete {pause.path}"
            log.info("%s is paused; %s", self.name, remedy)
        else:
            log.info("%s is reading %s", self.name, source)
        return feed

    @contextmanager
    def _sending(
        self, link: Link | None, outboxes: Outboxes, controls: Controls, reported: Reported
    ) -> Iterator[list[Sink]]:
        """The sinks that publish over the `link`, or with none, the one that prints the events."""
        if link is None:
            yield [AlertPrinter(outboxes)]
            return
        mqtt = self._config.mqtt
        if self._has_throwaway_name:  # which would only litter Home Assistant
            mqtt = mqtt.model_copy(update={"home_assistant": False})
        announcement = discovery(self.name, self._rules.names, mqtt.commands)
        inbox = Inbox(controls.commands, mqtt.commands)
        publisher = Publisher(
            self.name,
            outboxes,
            inbox,
            announcement=announcement if mqtt.home_assistant else None,
            wake=link.wake,
        )
        with closing(link):
            link.start(publisher)
            try:
                yield reporters(publisher, mqtt, reported)
            finally:
                self._wait_for_broker(publisher, controls.stop)

    def _wait_for_broker(self, publisher: Publisher, stop: threading.Event) -> None:
        has_file_ended = self.is_file and not stop.is_set()
        wait_s = WAIT_AFTER_FILE_S if has_file_ended else WAIT_AFTER_STOP_S
        deadline_s = time.monotonic() + wait_s
        stop.clear()  # so that a further signal cuts the wait short
        publisher.finish()
        while not publisher.finished.wait(POLL_S):
            if stop.is_set() or time.monotonic() >= deadline_s:
                return

    def _undelivered(self, outboxes: Outboxes) -> str | None:
        """Words on the events that the broker has not got, if there are any."""
        broker = self._config.mqtt.broker
        if not (broker and outboxes.waiting):
            return None
        news = f"{counted(outboxes.waiting, 'undelivered event')} for {broker}"
        if folder := self.lasting_folder():
            return f"{news}; the next run sends what is kept in {folder}"
        return news

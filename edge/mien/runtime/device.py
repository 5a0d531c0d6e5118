"""Putting a device together from its config: the feed, the pipeline, the sinks and the loop."""

import logging
import secrets
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mien.analysis.anxiety.policy import RAISE_LEVELS
from mien.analysis.pipeline import Pipeline
from mien.capture.cameras import camera_feed
from mien.capture.feed import Feed, FileFeed
from mien.common.control import CommandQueue, DeviceStatus
from mien.common.errors import MienError
from mien.common.outage import ThrottledLog
from mien.common.text import counted
from mien.learning.follower import LessonFollower
from mien.learning.lessons import Lessons, default_folder
from mien.mqtt.connection import POLL_S
from mien.mqtt.inbox import Inbox
from mien.mqtt.link import Link
from mien.mqtt.outbox import Outbox
from mien.mqtt.publisher import Publisher
from mien.runtime.alerts import AlertPrinter, AlertRecorder
from mien.runtime.config import Config
from mien.runtime.loop import Controls, Loop
from mien.runtime.names import client_id, default_device_name
from mien.runtime.reporters import reporters
from mien.runtime.sink import Sink
from mien.runtime.state_dir import Pause, default_state_dir, locked
from mien.runtime.supervisor import Supervisor, is_supervised

if TYPE_CHECKING:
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


class _CrowdWarning(Sink):
    """Names the remedy, since the topics say only that the status is unknown."""

    def __init__(self) -> None:
        self._log = ThrottledLog()

    def on_status(self, status: DeviceStatus) -> None:
        if status.blind_spot == "crowded":
            self._log.warn("somebody in view is not watched; raise analysis.max_faces")


class DeviceRun:
    """One run of `mien run`.

    `fast` plays a file flat out. `replay_while_watched` repeats it for as long as the page is open.
    """

    def __init__(
        self, config: Config, *, fast: bool = False, replay_while_watched: bool = False
    ) -> None:
        self._is_file = isinstance(config.source, Path)
        if fast and not self._is_file:
            raise MienError("--fast is for a file; leave it out for a camera")
        self._config = config
        self._fast = fast
        self._replay_while_watched = replay_while_watched
        # A file gets a name of its own, so that it cannot disturb the service on the same board.
        self._has_throwaway_name = self._is_file and not config.device
        self._name = config.device or default_device_name()
        if self._has_throwaway_name:
            self._name += f"-file-{secrets.token_hex(2)}"
        self._pipeline = Pipeline(config.bundle, config.analysis)
        self._lessons = Lessons(config.examples or default_folder(), self._pipeline.bundle)

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set or a file ends."""
        with self._state_folder() as folder:
            # Apart, so that a trial with no broker does not use up what a broker is still owed.
            file_name = "outbox.json" if self._config.mqtt.broker else "printed.json"
            outbox = Outbox(folder / file_name)
            try:
                self._run_loop(folder, outbox, Controls(CommandQueue(), Pause(folder), stop))
            except MienError as error:
                if undelivered := self._undelivered(outbox):
                    raise MienError(f"{error}; {undelivered}") from error
                raise
        if undelivered := self._undelivered(outbox):
            if self._is_file:
                raise MienError(undelivered)
            log.warning("%s", undelivered)

    def _lasting_folder(self) -> Path | None:
        if self._config.state_dir:
            return self._config.state_dir
        # If a named file run is killed, its subscribers count on the next run to end its alerts.
        is_followed = self._config.mqtt.broker and not self._has_throwaway_name
        if is_followed or not self._is_file:
            return default_state_dir(self._name)
        return None

    @contextmanager
    def _state_folder(self) -> Iterator[Path]:
        if folder := self._lasting_folder():
            with locked(folder):
                yield folder
        else:
            with tempfile.TemporaryDirectory(prefix="mien-") as temporary:
                yield Path(temporary)

    def _run_loop(self, folder: Path, outbox: Outbox, controls: Controls) -> None:
        mqtt = self._config.mqtt
        link = Link(mqtt, client_id(self._name, folder)) if mqtt.broker else None
        with ExitStack() as stack:
            page = None
            if self._config.view.address:
                page = stack.enter_context(self._live_page(folder, controls.commands))
            feed = stack.enter_context(closing(self._open_feed(controls.pause, page)))

            sinks: list[Sink] = [AlertRecorder(outbox, self._name, live=feed.live)]
            if link:
                sinks += stack.enter_context(self._publishing(link, outbox, controls))
            else:
                sinks.append(AlertPrinter(outbox))
            if page:
                sinks.append(page)
            sinks.append(_LessonSink(LessonFollower(self._lessons, self._pipeline)))
            sinks.append(_CrowdWarning())
            if is_supervised():
                sinks.append(Supervisor(lambda: link.fault if link else "is not set"))

            Loop(feed, self._pipeline, sinks, controls).run()

    @contextmanager
    def _live_page(self, folder: Path, commands: CommandQueue) -> Iterator["LiveState"]:
        # Flask is loaded only for those who want the page.
        from mien.web.cameras import Device
        from mien.web.page import page_server

        raise_level = RAISE_LEVELS[self._config.analysis.sensitivity]
        device = Device(self._name, self._pipeline, self._lessons, commands, raise_level)
        with page_server(self._config.view, folder, [self._name]) as server:
            # Not logged: the log's formatter would cut the token off.
            print(f"mien: {server.announcement}", file=sys.stderr, flush=True)
            with server.showing(device) as state:
                yield state

    def _open_feed(self, pause: Pause, page: "LiveState | None") -> Feed:
        def plays_again() -> bool:
            return bool(page and self._replay_while_watched and page.audience.has_open_page())

        source = self._config.source
        feed: Feed
        if isinstance(source, Path):
            feed = FileFeed(source, fast=self._fast, paused=pause.on, again=plays_again)
        else:
            feed = camera_feed(source, self._config.camera, paused=pause.on)
        if pause.on:
            remedy = f"send it resume, or stop it and delete {pause.path}"
            log.info("%s is paused; %s", self._name, remedy)
        else:
            log.info("%s is reading %s", self._name, source)
        return feed

    @contextmanager
    def _publishing(self, link: Link, outbox: Outbox, controls: Controls) -> Iterator[list[Sink]]:
        mqtt = self._config.mqtt
        if self._has_throwaway_name:  # which would only litter Home Assistant
            mqtt = mqtt.model_copy(update={"home_assistant": False})
        inbox = Inbox(controls.commands)
        publisher = Publisher(
            self._name, outbox, inbox, home_assistant=mqtt.home_assistant, wake=link.wake
        )
        with closing(link):
            link.start(publisher)
            try:
                yield reporters(publisher, mqtt, self._pipeline.bundle.sha256)
            finally:
                self._wait_for_broker(publisher, controls.stop)

    def _wait_for_broker(self, publisher: Publisher, stop: threading.Event) -> None:
        has_file_ended = self._is_file and not stop.is_set()
        wait_s = WAIT_AFTER_FILE_S if has_file_ended else WAIT_AFTER_STOP_S
        deadline_s = time.monotonic() + wait_s
        stop.clear()  # so that a further signal cuts the wait short
        publisher.finish()
        while not publisher.finished.wait(POLL_S):
            if stop.is_set() or time.monotonic() >= deadline_s:
                return

    def _undelivered(self, outbox: Outbox) -> str | None:
        """Words on the events that the broker has not got, if there are any."""
        broker = self._config.mqtt.broker
        if not (broker and outbox.waiting):
            return None
        news = f"{counted(outbox.waiting, 'undelivered event')} for {broker}"
        if folder := self._lasting_folder():
            return f"{news}; the next run sends what is kept in {folder}"
        return news

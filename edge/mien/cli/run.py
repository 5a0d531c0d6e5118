"""`mien run`: putting the loop's parts together."""

import logging
import secrets
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from mien.analysis.anxiety.policy import RAISE_LEVELS
from mien.analysis.pipeline import Pipeline
from mien.capture.cameras import open_camera
from mien.capture.feed import Feed, FileFeed
from mien.capture.live import LiveFeed
from mien.cli.options import add_device_settings, add_examples, add_playing
from mien.cli.settings import settings_from
from mien.cli.terminal import stop_on_signal
from mien.common.errors import MienError
from mien.learning.follower import LessonFollower
from mien.learning.lessons import Lessons, default_folder
from mien.mqtt.inbox import Inbox
from mien.mqtt.link import Link
from mien.mqtt.outbox import Outbox
from mien.mqtt.outputs import MqttOutput, Output, PrintedOutput
from mien.runtime.config import Config
from mien.runtime.loop import Loop
from mien.runtime.names import client_id, default_device_name
from mien.runtime.state_dir import Pause, default_state_dir, locked
from mien.web.live_state import Board

log = logging.getLogger(__name__)
WAIT_AFTER_FILE_S, WAIT_AFTER_CAMERA_S = 10.0, 2.0


def add_arguments(parser: ArgumentParser) -> None:
    add_device_settings(parser)
    add_examples(parser)
    add_playing(parser)


def main(options: Namespace) -> int:
    run_device(settings_from(options), options.fast)
    return 0


def _state_dir(config: Config, device: str, stack: ExitStack) -> Path:
    if config.state_dir:
        return config.state_dir
    if isinstance(config.source, Path):
        return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mien-")))
    return default_state_dir(device)


def _open_feed(config: Config, fast: bool, paused: bool, again: Callable[[], bool]) -> Feed:
    source = config.source
    if isinstance(source, Path):
        return FileFeed(source, fast, paused, again)
    return LiveFeed(str(source), lambda: open_camera(source, config.camera), paused)


def _serve_page(
    config: Config, device: str, inbox: Inbox, lessons: Lessons, stack: ExitStack
) -> Board:
    from mien.web.app import view_app
    from mien.web.serving import serving  # Flask is loaded only for those who want the page

    board = Board()
    app = view_app(device, board, inbox, lessons, RAISE_LEVELS[config.analysis.sensitivity])
    log.info("the live page is at %s", stack.enter_context(serving(app, config.view, "view")))
    return board


def run_device(config: Config, fast: bool, replay_while_watched: bool = False) -> None:
    is_file = isinstance(config.source, Path)
    if fast and not is_file:
        raise MienError("--fast is for a file; leave it out for a camera")
    # A file gets a name of its own, so that it cannot disturb the service on the same board.
    suffix = f"-file-{secrets.token_hex(2)}" if is_file else ""
    device = config.device or default_device_name() + suffix
    # A name that is never used again would only litter Home Assistant.
    at_home = config.mqtt.home_assistant and bool(config.device or not is_file)
    mqtt = config.mqtt.model_copy(update={"home_assistant": at_home})
    pipeline, inbox, board = Pipeline(config.bundle, config.analysis), Inbox(), None
    lessons = Lessons(config.examples or default_folder(), pipeline.bundle)
    stop = stop_on_signal()
    with ExitStack() as stack:
        folder = stack.enter_context(locked(_state_dir(config, device, stack)))
        link = Link(config.mqtt, client_id(device, folder)) if config.mqtt.broker else None
        # Apart, so that a trial with no broker does not use up what a broker is still owed.
        outbox = Outbox(folder / ("outbox.json" if link else "printed.json"))
        pause = Pause(folder)
        if config.view.address:
            board = _serve_page(config, device, inbox, lessons, stack)
        again = board.is_watched if board and replay_while_watched else lambda: False
        feed = stack.enter_context(closing(_open_feed(config, fast, pause.on, again)))
        if pause.on:
            log.info("%s is paused; send it resume, or stop it and delete %s", device, pause.path)
        else:
            log.info("%s is reading %s", device, config.source)
        output: Output = (
            MqttOutput(link, device, outbox, inbox, at_home)
            if link
            else PrintedOutput(outbox, inbox)
        )
        follower, faults = LessonFollower(lessons, pipeline), []
        try:
            Loop(device, feed, pipeline, outbox, output, pause, mqtt, follower, board).run(stop)
        except MienError as error:
            faults.append(str(error))
        finally:
            wait_s = WAIT_AFTER_FILE_S if is_file and not stop.is_set() else WAIT_AFTER_CAMERA_S
            stop.clear()  # a further signal cuts the wait short
            output.close(wait_s, stop)
        if undelivered := outbox.view().waiting:
            news = (
                f"{undelivered} undelivered event{'s' * (undelivered > 1)} for {config.mqtt.broker}"
            )
            if config.state_dir or not is_file:
                news += f"; the next run sends what is kept in {folder}"
            if is_file:
                faults.append(news)
            else:
                log.warning("%s", news)
        if faults:
            raise MienError("; ".join(faults))

"""`mien watch`: the devices on a broker, as a table, as lines, as JSON or as metrics."""

import logging
import secrets
import signal
import sys
import threading
import time
from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from rich.console import Console
from rich.live import Live

from mien.cli.options import add_broker, add_config
from mien.cli.settings import settings_from
from mien.cli.terminal import stop_on_signal
from mien.fleet.devices import News
from mien.fleet.subscriber import Subscriber
from mien.fleet.table import NEWS_LINES, news_line, screen
from mien.mqtt.config import MqttConfig
from mien.mqtt.link import Link
from mien.mqtt.payloads import EventPayload, to_json

log = logging.getLogger(__name__)
REDRAW_S = 0.5


def print_line(news: News) -> None:
    print(news_line(news), flush=True)


def _print_json(news: News) -> None:
    if isinstance(news.what, EventPayload):
        print(to_json(news.what.as_dict()), flush=True)


@contextmanager
def watching(config: MqttConfig, tell: Callable[[News], None]) -> Iterator[tuple[Subscriber, Link]]:
    """Tells from the link's thread. If that fails, the command is stopped and the error raised."""
    faults: list[OSError] = []

    def tell_or_stop(news: News) -> None:
        try:
            tell(news)
        except OSError as error:  # the link would take it for a network fault
            faults.append(error)
            signal.raise_signal(signal.SIGTERM)

    subscriber = Subscriber(tell_or_stop)
    with closing(Link(config, f"mien-watch-{secrets.token_hex(4)}")) as link:
        link.start(subscriber)
        yield subscriber, link
    if faults:
        raise faults[0]


def _draw(subscriber: Subscriber, link: Link, latest: deque[str], stop: threading.Event) -> None:
    logging.getLogger("mien.common.outage").setLevel(logging.ERROR)  # the table says the same
    with Live(console=Console(), auto_refresh=False, screen=True) as live:
        while not stop.is_set():
            shown = screen(subscriber.devices(), latest.copy(), link.fault, live.console.height)
            live.update(shown, refresh=True)
            time.sleep(REDRAW_S)


def add_arguments(parser: ArgumentParser) -> None:
    add_config(parser)
    add_broker(parser)
    parser.add_argument("--json", action="store_true", help="each event once, as a line of JSON")
    parser.add_argument("--metrics", metavar="[HOST:]PORT", help="serve Prometheus metrics there")


def main(options: Namespace) -> int:
    config, stop = settings_from(options), stop_on_signal()
    as_table = not options.json and sys.stdout.isatty() and not Console().is_dumb_terminal
    latest: deque[str] = deque(maxlen=NEWS_LINES)

    def keep(news: News) -> None:
        latest.append(news_line(news))

    tell = keep if as_table else _print_json if options.json else print_line
    with ExitStack() as stack:
        subscriber, link = stack.enter_context(watching(config.mqtt, tell))
        if config.metrics.address:
            from mien.fleet.metrics import metrics_app
            from mien.web.serving import serving

            app = metrics_app(subscriber.devices, lambda: link.fault is None)
            url = stack.enter_context(serving(app, config.metrics, "metrics"))
            log.info("the metrics are at %s", url)
        if as_table:
            _draw(subscriber, link, latest, stop)
        while not stop.is_set():
            time.sleep(0.1)
    return 0

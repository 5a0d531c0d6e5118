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
from mien.common.text import to_json
from mien.fleet.devices import News
from mien.fleet.subscriber import Subscriber
from mien.fleet.table import NEWS_LINES, news_line, screen
from mien.mqtt.config import MqttConfig
from mien.mqtt.link import Link
from mien.mqtt.payloads import EventPayload
from mien.web.config import ServerConfig

log = logging.getLogger(__name__)
REDRAW_S = 0.5
_LOOK_FOR_STOP_S = 0.1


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


def _draw_table(
    subscriber: Subscriber, link: Link, latest: deque[str], stop: threading.Event
) -> None:
    logging.getLogger("mien.common.outage").setLevel(logging.ERROR)  # the table says the same
    with Live(console=Console(), auto_refresh=False, screen=True) as live:
        while not stop.is_set():
            shown = screen(subscriber.devices(), latest.copy(), link.fault, live.console.height)
            live.update(shown, refresh=True)
            time.sleep(REDRAW_S)


@contextmanager
def _serving_metrics(config: ServerConfig, subscriber: Subscriber, link: Link) -> Iterator[None]:
    # Flask is loaded only for those who want metrics.
    from mien.fleet.metrics import metrics_app
    from mien.web.serving import serving

    app = metrics_app(subscriber.devices, lambda: link.fault is None)
    with serving(app, config, "metrics") as url:
        log.info("the metrics are at %s", url)
        yield


def add_arguments(parser: ArgumentParser) -> None:
    add_config(parser)
    add_broker(parser)
    parser.add_argument("--json", action="store_true", help="each event once, as a line of JSON")
    parser.add_argument("--metrics", metavar="[HOST:]PORT", help="serve Prometheus metrics there")


def main(options: Namespace) -> int:
    config = settings_from(options)
    stop = stop_on_signal()
    as_table = not options.json and sys.stdout.isatty() and not Console().is_dumb_terminal
    latest: deque[str] = deque(maxlen=NEWS_LINES)

    def tell(news: News) -> None:
        if as_table:
            latest.append(news_line(news))
        elif options.json:
            _print_json(news)
        else:
            print_line(news)

    with ExitStack() as stack:
        subscriber, link = stack.enter_context(watching(config.mqtt, tell))
        if config.metrics.address:
            stack.enter_context(_serving_metrics(config.metrics, subscriber, link))
        if as_table:
            _draw_table(subscriber, link, latest, stop)
        while not stop.is_set():  # `stop.wait` could hold the lock that the signal's handler needs
            time.sleep(_LOOK_FOR_STOP_S)
    return 0
